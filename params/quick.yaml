# Adapt-to-Learn and its baselines on a task where it helps and on the paper's fat cheetah, and
# BUC-MatrixRL on two families. `cheetah` and `identical-rivers` are their positive controls.
seeds: 5

transfer:
  source_steps: 250k
  target_steps: 60k
  evaluation: {points: 10, episodes: 2}
  tasks:
    rewired-cheetah:
    fat-cheetah:
    cheetah:
      robot: HalfCheetah-v5
      shift: {}
      target_steps: 30k
      evaluation: {points: 10, episodes: 1}
      methods: [scratch, warm-start, atl]
  methods:  # with each method's best settings, from the study `tune-quick`
    zero-shot:
    scratch: {ppo: {learning_rate: 1e-2, initial_log_std: -1.4}}
    warm-start: {ppo: {learning_rate: 3e-3, initial_log_std: -0.9}}
    atl: {ppo: {learning_rate: 1e-2, initial_log_std: -1.4}}

meta:
  episodes: 100
  horizon: 20
  train_tasks: 6
  test_tasks: 8
  probe_tasks: 2
  families:
    close-rivers: {kind: riverswim, concentration: 200}
    bridges:  # with each method's best settings, from the study `tune-ridge`
      methods:
        no-bias: {bonus_scale: 1e-4, regularisation: 0.001}
        oracle: {bonus_scale: 1e-4, regularisation: 10}
        low-bias: {bonus_scale: 1e-4, regularisation: 0.1}
        high-bias: {bonus_scale: 3e-5, regularisation: 0.1}
        empirical-bayes: {bonus_scale: 5e-4, regularisation: 10}
        frozen: {bonus_scale: 5e-4, regularisation: auto}
    identical-rivers: {kind: misaligned, misalignment: 0, train_tasks: 3, test_tasks: 4, probe_tasks: 0}
  methods: [no-bias, oracle, low-bias, high-bias, empirical-bayes, frozen]
