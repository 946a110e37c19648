# A second round of `tune-atl`, on five seeds. Two seeds can miss that a high learning rate sometimes
# ruins a run. So each winner keeps its action noise, and its rate is tried against the next ones.
seeds: [1000, 1001, 1002, 1003, 1004]

transfer:
  source_steps: 300k
  target_steps: 100k
  evaluation: {points: 10, episodes: 2}
  tasks:
    cheetah:
      robot: HalfCheetah-v5
      shift: {}
      methods: [atl-source.cheetah, atl.cheetah, scratch.cheetah, warm-start.cheetah]
    rewired-cheetah:
      methods: [atl-source.rewired, atl.rewired, scratch.rewired, warm-start.rewired]
    fat-cheetah:
      methods: [atl-source.fat, atl.fat, scratch.fat, warm-start.fat]
    crippled-cheetah:
      methods: [atl-source.crippled, atl.crippled, scratch.crippled, warm-start.crippled]
    fat-walker:
      source_steps: 600k
      methods: [atl-source.walker, atl.walker, scratch.walker, warm-start.walker]
    grippy-hopper:
      source_steps: 500k
      methods: [atl-source.hopper, atl.hopper, scratch.hopper, warm-start.hopper]
  methods:
    atl-source.cheetah:
      kind: atl
      start: source
      ppo:
        learning_rate: {sweep: [3e-4, 1e-3, 3e-3]}
        initial_log_std: -1.9
    atl.cheetah:
      kind: atl
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2]}
        initial_log_std: -1.4
    scratch.cheetah:
      kind: scratch
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: -1.9
    warm-start.cheetah:
      kind: warm-start
      ppo:
        learning_rate: {sweep: [3e-4, 1e-3, 3e-3]}
        initial_log_std: -1.9
    atl-source.rewired:
      kind: atl
      start: source
      ppo:
        learning_rate: {sweep: [3e-4, 1e-3, 3e-3]}
        initial_log_std: -0.9
    atl.rewired:
      kind: atl
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2]}
        initial_log_std: -1.4
    scratch.rewired:
      kind: scratch
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: -1.4
    warm-start.rewired:
      kind: warm-start
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2]}
        initial_log_std: -0.9
    atl-source.fat:
      kind: atl
      start: source
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: -0.9
    atl.fat:
      kind: atl
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: -1.4
    scratch.fat:
      kind: scratch
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: -0.9
    warm-start.fat:
      kind: warm-start
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: -0.9
    atl-source.crippled:
      kind: atl
      start: source
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: -0.4
    atl.crippled:
      kind: atl
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: -0.4
    scratch.crippled:
      kind: scratch
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2]}
        initial_log_std: -0.4
    warm-start.crippled:
      kind: warm-start
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: 0.1
    atl-source.walker:
      kind: atl
      start: source
      ppo:
        learning_rate: {sweep: [3e-4, 1e-3, 3e-3, 1e-2]}
        initial_log_std: -0.9
    atl.walker:
      kind: atl
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: 0.1
    scratch.walker:
      kind: scratch
      ppo:
        learning_rate: {sweep: [1e-3, 3e-3, 1e-2]}
        initial_log_std: -0.4
    warm-start.walker:
      kind: warm-start
      ppo:
        learning_rate: {sweep: [3e-4, 1e-3, 3e-3]}
        initial_log_std: -1.4
    atl-source.hopper:
      kind: atl
      start: source
      ppo:
        learning_rate: {sweep: [3e-4, 1e-3, 3e-3]}
        initial_log_std: -0.4
    atl.hopper:
      kind: atl
      ppo:
        learning_rate: {sweep: [3e-3, 1e-2, 3e-2]}
        initial_log_std: -1.4
    scratch.hopper:
      kind: scratch
      ppo:
        learning_rate: {sweep: [3e-4, 1e-3, 3e-3]}
        initial_log_std: -0.4
    warm-start.hopper:
      kind: warm-start
      ppo:
        learning_rate: {sweep: [1e-4, 3e-4, 1e-3, 3e-3, 1e-2]}
        initial_log_std: -0.4
