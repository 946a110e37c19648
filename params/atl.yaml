# Where Adapt-to-Learn helps and where it does not. `cheetah` has no shift: it is the positive control.
#
# On each task, each method has its best learning rate and action noise from the studies `tune-atl`
# and `tune-atl-rates`.
seeds: {start: 5, up_to: 40}

transfer:
  source_steps: 300k
  target_steps: 100k
  evaluation: {points: 10, episodes: 2}
  tasks:
    cheetah:
      robot: HalfCheetah-v5
      shift: {}
      methods:
        zero-shot:
        scratch: {ppo: {learning_rate: 1e-2, initial_log_std: -1.9}}
        warm-start: {ppo: {learning_rate: 1e-3, initial_log_std: -1.9}}
        atl: {ppo: {learning_rate: 3e-3, initial_log_std: -1.4}}
        atl-source: {ppo: {learning_rate: 1e-3, initial_log_std: -1.9}}
    rewired-cheetah:
      methods:
        zero-shot:
        scratch: {ppo: {learning_rate: 1e-2, initial_log_std: -1.4}}
        warm-start: {ppo: {learning_rate: 3e-3, initial_log_std: -0.9}}
        atl: {ppo: {learning_rate: 3e-3, initial_log_std: -1.4}}
        atl-source: {ppo: {learning_rate: 1e-3, initial_log_std: -0.9}}
    fat-cheetah:
      methods:
        zero-shot:
        scratch: {ppo: {learning_rate: 1e-2, initial_log_std: -0.9}}
        warm-start: {ppo: {learning_rate: 3e-3, initial_log_std: -0.9}}
        atl: {ppo: {learning_rate: 1e-2, initial_log_std: -1.4}}
        atl-source: {ppo: {learning_rate: 3e-3, initial_log_std: -0.9}}
    crippled-cheetah:
      methods:
        zero-shot:
        scratch: {ppo: {learning_rate: 3e-3, initial_log_std: -0.4}}
        warm-start: {ppo: {learning_rate: 1e-2, initial_log_std: 0.1}}
        atl: {ppo: {learning_rate: 1e-2, initial_log_std: -0.4}}
        atl-source: {ppo: {learning_rate: 1e-2, initial_log_std: -0.4}}
    fat-walker:
      source_steps: 600k
      methods:
        zero-shot:
        scratch: {ppo: {learning_rate: 3e-3, initial_log_std: -0.4}}
        warm-start: {ppo: {learning_rate: 1e-3, initial_log_std: -1.4}}
        atl: {ppo: {learning_rate: 1e-2, initial_log_std: 0.1}}
        atl-source: {ppo: {learning_rate: 3e-3, initial_log_std: -0.9}}
    grippy-hopper:
      source_steps: 500k
      methods:
        zero-shot:
        scratch: {ppo: {learning_rate: 1e-3, initial_log_std: -0.4}}
        warm-start: {ppo: {learning_rate: 3e-4, initial_log_std: -0.4}}
        atl: {ppo: {learning_rate: 1e-2, initial_log_std: -1.4}}
        atl-source: {ppo: {learning_rate: 1e-3, initial_log_std: -0.4}}
  methods:
    zero-shot:
    scratch:
    warm-start:
    atl:
    atl-source: {kind: atl, start: source}

figures:  # the paper's Figures 2 to 5, and the README's figure
  figure-2:
    kind: learning-curves
    tasks: &papers [fat-cheetah, fat-walker, grippy-hopper]
    methods: &four [atl, scratch, warm-start, zero-shot]
  figure-3: {kind: intrinsic-mean, tasks: *papers, methods: [atl]}
  figure-4: {kind: beta, tasks: *papers, methods: [atl]}
  figure-5: {kind: crippled-robot, methods: *four}
  cheetahs: {kind: learning-curves, tasks: [cheetah, fat-cheetah, rewired-cheetah], methods: *four}
