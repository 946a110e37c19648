# Where Adapt-to-Learn helps and where it does not. `cheetah` has no shift: it is the positive control.
#
# Each method's learning rate and action noise are tuned on each task. A method's grid reaches as
# far as is needed for no winner to lie at its edge.
seeds: {start: 5, up_to: 40}
tuning: {seeds: 2}

transfer:
  source_steps: 300k
  target_steps: 100k
  evaluation: {points: 10, episodes: 2}
  tasks:
    cheetah: {robot: HalfCheetah-v5, shift: {}}
    rewired-cheetah:
    fat-cheetah:
    crippled-cheetah:
    fat-walker: {source_steps: 600k}
    grippy-hopper: {source_steps: 500k}
  methods:
    zero-shot:
    scratch:
      ppo:
        learning_rate: {tune: [1e-3, 3e-3, 1e-2, 3e-2, 1e-1]}
        initial_log_std: &noises {tune: [-1.9, -1.4, -0.9, -0.4, 0.1]}
    warm-start: &from-source
      ppo:
        learning_rate: {tune: [3e-4, 1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: *noises
    atl:
      ppo:
        learning_rate: {tune: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: {tune: [-1.9, -1.4, -0.9, -0.4, 0.1, 0.6]}
    atl-source: {<<: *from-source, kind: atl, start: source}
