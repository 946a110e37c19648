# The search for the learning rates and action noises of three methods in params/standard.yaml. As in
# `tune-atl`, each grid began with three values of each, and grew where the winner lay at the edge.
seeds: [1000, 1001]

transfer:
  source_steps: 300k
  target_steps: 100k
  evaluation: {points: 10, episodes: 2}
  tasks:
    rewired-cheetah:
      methods: [kickstarting.rewired, jump-start.rewired, residual.rewired]
    fat-cheetah:
      methods: [kickstarting.fat, jump-start.fat, residual.fat]
    crippled-cheetah:
      methods: [kickstarting.crippled, jump-start.crippled, residual.crippled]
    fat-walker:
      source_steps: 600k
      methods: [kickstarting.walker, jump-start.walker, residual.walker]
    grippy-hopper:
      source_steps: 500k
      methods: [kickstarting.hopper, jump-start.hopper, residual.hopper]
  methods:
    kickstarting.rewired:
      kind: kickstarting
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-1.9, -1.4, -0.9]}
    jump-start.rewired:
      kind: jump-start
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-2.9, -2.4, -1.9, -1.4, -0.9]}
    residual.rewired:
      kind: residual
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-1.9, -1.4, -0.9, -0.4]}
    kickstarting.fat:
      kind: kickstarting
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-1.4, -0.9, -0.4, 0.1]}
    jump-start.fat:
      kind: jump-start
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-1.4, -0.9, -0.4]}
    residual.fat:
      kind: residual
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-1.4, -0.9, -0.4]}
    kickstarting.crippled:
      kind: kickstarting
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-0.9, -0.4, 0.1, 0.6]}
    jump-start.crippled:
      kind: jump-start
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2, 1e-1]}
        initial_log_std: {sweep: [-0.9, -0.4, 0.1]}
    residual.crippled:
      kind: residual
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-0.9, -0.4, 0.1]}
    kickstarting.walker:
      kind: kickstarting
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-1.4, -0.9, -0.4, 0.1]}
    jump-start.walker:
      kind: jump-start
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-0.9, -0.4, 0.1]}
    residual.walker:
      kind: residual
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-1.4, -0.9, -0.4, 0.1, 0.6]}
    kickstarting.hopper:
      kind: kickstarting
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2]}
        initial_log_std: {sweep: [-1.4, -0.9, -0.4]}
    jump-start.hopper:
      kind: jump-start
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-0.9, -0.4, 0.1]}
    residual.hopper:
      kind: residual
      ppo:
        learning_rate: {sweep: [3e-5, 1e-4, 3e-4, 1e-3, 3e-3]}
        initial_log_std: {sweep: [-2.4, -1.9, -1.4, -0.9, -0.4]}
