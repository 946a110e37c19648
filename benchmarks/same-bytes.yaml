# Runs of 20k steps, for same_bytes.py. A MatrixRL run has four test tasks of 5,000 steps.
seeds: 1
transfer:
  source_steps: 4096
  target_steps: 20k
  evaluation: {points: 1, episodes: 1}
  tasks: [fat-cheetah]
  methods:
    atl:
    calibrate: {simulator_steps: 20k, rounds: 1, probe_steps: 64, tolerance: 0.2}
meta:
  episodes: 250
  horizon: 20
  train_tasks: 1
  test_tasks: 4
  probe_tasks: 0
  families: [low-rank]
  methods: [no-bias, oracle, low-bias, high-bias, empirical-bayes, frozen]
