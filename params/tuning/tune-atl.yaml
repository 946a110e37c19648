# The search for the learning rates and action noises in params/atl.yaml. Each method's grid on each
# task began with three values of each. It grew on every side where the winner lay at the edge.
seeds: [1000, 1001]

transfer:
  source_steps: 300k
  target_steps: 100k
  evaluation: {points: 10, episodes: 2}
  tasks:
    cheetah:
      robot: HalfCheetah-v5
      shift: {}
      methods: [scratch.cheetah, atl.cheetah, warm-start.cheetah, atl-source.cheetah]
    rewired-cheetah:
      methods: [scratch.rewired, atl.rewired, warm-start.rewired, atl-source.rewired]
    fat-cheetah:
      methods: [scratch.fat, atl.fat, warm-start.fat, atl-source.fat]
    crippled-cheetah:
      methods: [scratch.crippled, atl.crippled, warm-start.crippled, atl-source.crippled]
    fat-walker:
      source_steps: 600k
      methods: [scratch.walker, atl.walker, warm-start.walker, atl-source.walker]
    grippy-hopper:
      source_steps: 500k
      methods: [scratch.hopper, atl.hopper, warm-start.hopper, atl-source.hopper]
  methods:
    scratch.cheetah:
      kind: scratch
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-2.4, -1.9, -1.4, -0.9]}
    atl.cheetah:
      kind: atl
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-1.9, -1.4, -0.9]}
    warm-start.cheetah:
      kind: warm-start
      ppo:
        learning_rate: {sweep: [3e-4, 1e-3, 3e-3, 1e-2]}
        initial_log_std: {sweep: [-2.4, -1.9, -1.4, -0.9, -0.4]}
    atl-source.cheetah:
      kind: atl
      start: source
      ppo:
        learning_rate: {sweep: [3e-4, 1e-3, 3e-3, 1e-2]}
        initial_log_std: {sweep: [-2.4, -1.9, -1.4, -0.9, -0.4]}
    scratch.rewired:
      kind: scratch
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-1.9, -1.4, -0.9]}
    atl.rewired:
      kind: atl
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-1.9, -1.4, -0.9]}
    warm-start.rewired:
      kind: warm-start
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2]}
        initial_log_std: {sweep: [-1.4, -0.9, -0.4]}
    atl-source.rewired:
      kind: atl
      start: source
      ppo:
        learning_rate: {sweep: [3e-4, 1e-3, 3e-3, 1e-2]}
        initial_log_std: {sweep: [-1.4, -0.9, -0.4]}
    scratch.fat:
      kind: scratch
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-1.9, -1.4, -0.9, -0.4]}
    atl.fat:
      kind: atl
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-1.9, -1.4, -0.9]}
    warm-start.fat:
      kind: warm-start
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-1.4, -0.9, -0.4]}
    atl-source.fat:
      kind: atl
      start: source
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-1.4, -0.9, -0.4]}
    scratch.crippled:
      kind: scratch
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-1.9, -1.4, -0.9, -0.4, 0.1]}
    atl.crippled:
      kind: atl
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-1.9, -1.4, -0.9, -0.4, 0.1]}
    warm-start.crippled:
      kind: warm-start
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-1.4, -0.9, -0.4, 0.1, 0.6]}
    atl-source.crippled:
      kind: atl
      start: source
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-1.4, -0.9, -0.4, 0.1]}
    scratch.walker:
      kind: scratch
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2]}
        initial_log_std: {sweep: [-1.4, -0.9, -0.4, 0.1]}
    atl.walker:
      kind: atl
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-1.4, -0.9, -0.4, 0.1, 0.6]}
    warm-start.walker:
      kind: warm-start
      ppo:
        learning_rate: {sweep: [3e-4, 1e-3, 3e-3]}
        initial_log_std: {sweep: [-1.9, -1.4, -0.9, -0.4]}
    atl-source.walker:
      kind: atl
      start: source
      ppo:
        learning_rate: {sweep: [3e-4, 1e-3, 3e-3]}
        initial_log_std: {sweep: [-1.4, -0.9, -0.4]}
    scratch.hopper:
      kind: scratch
      ppo:
        learning_rate: {sweep: [3e-4, 1e-3, 3e-3, 1e-2]}
        initial_log_std: {sweep: [-1.4, -0.9, -0.4, 0.1]}
    atl.hopper:
      kind: atl
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: {sweep: [-1.9, -1.4, -0.9, -0.4]}
    warm-start.hopper:
      kind: warm-start
      ppo:
        learning_rate: {sweep: [3e-4, 1e-3, 3e-3, 1e-2]}
        initial_log_std: {sweep: [-1.4, -0.9, -0.4, 0.1]}
    atl-source.hopper:
      kind: atl
      start: source
      ppo:
        learning_rate: {sweep: [3e-4, 1e-3, 3e-3]}
        initial_log_std: {sweep: [-1.4, -0.9, -0.4, 0.1]}
