# The search for the learning rates and action noises in params/quick.yaml: twenty settings each.
# `warm-start` starts from the source policy's weights, so it searches lower rates.
seeds: [1000, 1001]

transfer:
  source_steps: 300k
  target_steps: 100k
  evaluation: {points: 10, episodes: 2}
  tasks:
    heavy-cheetah: {robot: HalfCheetah-v5, shift: {total_mass: x1.5}}
    fat-cheetah:
    rewired-cheetah:
  methods:
    scratch: &from-random
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: &noises {sweep: [-1.9, -1.4, -0.9, -0.4, 0.1]}
    warm-start:
      ppo:
        learning_rate: {sweep: [3e-4, 1e-3, 3e-3, 1e-2]}
        initial_log_std: *noises
    atl: *from-random
