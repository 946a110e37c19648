# Adapt-to-Learn and both of its baselines, with the same effort each: two learning rates, crossed
# with two values of one setting of the method's own. One shift is mild, and the other is Table I's.
seeds: [1000, 1001]

transfer:
  source_steps: 300k
  target_steps: 100k
  evaluation: {points: 5, episodes: 3}
  tasks:
    heavy-cheetah: {robot: HalfCheetah-v5, shift: {total_mass: x1.5}}
    fat-cheetah:
  methods:
    atl:
      intrinsic_gamma: {sweep: [0, 0.5]}
      ppo: {learning_rate: {sweep: [1e-3, 3e-3]}}
    scratch:
      ppo: {learning_rate: {sweep: [1e-3, 3e-3]}, initial_log_std: {sweep: [-1.4, -0.9]}}
    warm-start:
      noise: {sweep: [source, reset]}
      ppo: {learning_rate: {sweep: [1e-3, 3e-3]}}
