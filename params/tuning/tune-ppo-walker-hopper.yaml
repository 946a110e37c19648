# The search for six methods' learning rate and action noise on Walker2d and Hopper.
# The grids are those of tune-ppo-cheetah.
seeds: [1000, 1001]

transfer:
  target_steps: 100k
  evaluation: {points: 10, episodes: 2}
  tasks:
    fat-walker: {source_steps: 600k}
    grippy-hopper: {source_steps: 500k}
  methods:
    scratch: &from-random
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: &noises {sweep: [-1.9, -1.4, -0.9, -0.4, 0.1]}
    warm-start: &from-source
      ppo:
        learning_rate: {sweep: [3e-4, 1e-3, 3e-3, 1e-2]}
        initial_log_std: *noises
    atl: *from-random
    kickstarting: *from-random
    jump-start: *from-random
    residual: *from-source
