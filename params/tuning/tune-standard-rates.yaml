# A second round of `tune-standard`, on five seeds. As in `tune-atl-rates`, each winner keeps its
# action noise, and its rate is tried against the next ones.
seeds: [1000, 1001, 1002, 1003, 1004]

transfer:
  source_steps: 300k
  target_steps: 100k
  evaluation: {points: 10, episodes: 2}
  tasks:
    rewired-cheetah:
      methods: [jump-start.rewired, kickstarting.rewired, residual.rewired]
    fat-cheetah:
      methods: [jump-start.fat, kickstarting.fat, residual.fat]
    crippled-cheetah:
      methods: [jump-start.crippled, kickstarting.crippled, residual.crippled]
    fat-walker:
      source_steps: 600k
      methods: [jump-start.walker, kickstarting.walker, residual.walker]
    grippy-hopper:
      source_steps: 500k
      methods: [jump-start.hopper, kickstarting.hopper, residual.hopper]
  methods:
    jump-start.rewired:
      kind: jump-start
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: -2.4
    kickstarting.rewired:
      kind: kickstarting
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: -1.4
    residual.rewired:
      kind: residual
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: -1.4
    jump-start.fat:
      kind: jump-start
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: -0.9
    kickstarting.fat:
      kind: kickstarting
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: -0.4
    residual.fat:
      kind: residual
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: -0.9
    jump-start.crippled:
      kind: jump-start
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2, 1e-1]}
        initial_log_std: -0.4
    kickstarting.crippled:
      kind: kickstarting
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2]}
        initial_log_std: 0.1
    residual.crippled:
      kind: residual
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: -0.4
    jump-start.walker:
      kind: jump-start
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: -0.4
    kickstarting.walker:
      kind: kickstarting
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: -0.4
    residual.walker:
      kind: residual
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: 0.1
    jump-start.hopper:
      kind: jump-start
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: -0.4
    kickstarting.hopper:
      kind: kickstarting
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2]}
        initial_log_std: -0.9
    residual.hopper:
      kind: residual
      ppo:
        learning_rate: {sweep: [3e-5, 1e-4, 3e-4, 1e-3]}
        initial_log_std: -1.9
