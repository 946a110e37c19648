# The part of `extended` on `crippled-cheetah` and `icy-cheetah`. `extended` reuses these runs.
seeds: 5

transfer:
  source_steps: 1M
  target_steps: 500k
  evaluation: {points: 10, episodes: 3}
  tasks: [crippled-cheetah, icy-cheetah]
  methods:
    zero-shot:
    scratch:
    warm-start:
    atl:
    calibrate:
    residual:
    kickstarting:
    jump-start:
    darc:
    domain-randomisation:

    # ATL's ablation, one choice at a time. `ablation` crosses them, on two tasks.
    atl-source: {kind: atl, start: source}
    atl-half: {kind: atl, beta: 0.5, beta_rate: 0}
    printed: {kind: atl, intrinsic: printed, mix: printed, gradient: printed}
    wide: {kind: atl, sigma: 1}
    rms: {kind: atl, normaliser: rms}
