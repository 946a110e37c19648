# The search for six methods' settings of PPO on HalfCheetah: the same four for each.
seeds: [1000, 1001]

transfer:
  source_steps: 300k
  target_steps: 100k
  evaluation: {points: 10, episodes: 2}
  tasks:
    heavy-cheetah: {robot: HalfCheetah-v5, shift: {total_mass: x1.5}}
    fat-cheetah:
  methods:
    scratch: &search
      ppo: {learning_rate: {sweep: [1e-3, 3e-3]}, initial_log_std: {sweep: [-1.4, -0.9]}}
    warm-start: *search
    atl: *search
    kickstarting: *search
    jump-start: *search
    residual: *search
