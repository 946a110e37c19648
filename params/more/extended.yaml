# Every transfer method on every built-in task. It reuses the runs of `standard` and `misfit`.
seeds: 5

transfer:
  source_steps: 1M
  target_steps: 500k
  evaluation: {points: 10, episodes: 3}
  tasks:
    - fat-cheetah
    - crippled-cheetah
    - icy-cheetah
    - rewired-cheetah
    - fat-walker
    - grippy-hopper
    - slippery-hopper
    - tall-cheetah
    - laggy-cheetah
    - noisy-cheetah
    - cheetah: {robot: HalfCheetah-v5, shift: {}, target_steps: 100k}  # the positive controls
  methods:
    zero-shot:
    scratch:
    warm-start:
    atl:
    calibrate:
    residual:
    kickstarting:
    jump-start:
    darc: {learner: ppo}
    domain-randomisation:

    # ATL's ablation, one choice at a time. `ablation` crosses them, on two tasks.
    atl-source: {kind: atl, start: source}
    atl-half: {kind: atl, beta: 0.5, beta_rate: 0}
    atl-printed:
