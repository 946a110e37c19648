# The search for six methods' learning rates on Walker2d and Hopper: the same two for each.
seeds: [1000, 1001]

transfer:
  target_steps: 150k
  evaluation: {points: 10, episodes: 2}
  tasks:
    fat-walker: {source_steps: 600k}
    grippy-hopper: {source_steps: 500k}
  methods:
    scratch: &search
      ppo: {learning_rate: {sweep: [1e-3, 3e-3]}}
    warm-start: *search
    atl: *search
    kickstarting: *search
    jump-start: *search
    residual: *search
