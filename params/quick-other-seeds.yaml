# `quick` again on five other seeds, to see which of its verdicts change.
seeds: [5, 6, 7, 8, 9]

transfer:
  source_steps: 250k
  target_steps: 200k
  evaluation: {points: 5, episodes: 3}
  tasks:
    fat-cheetah:
  methods: [zero-shot, scratch, warm-start, atl]

meta:
  episodes: 100
  horizon: 20
  train_tasks: 8
  test_tasks: 8
  probe_tasks: 2
  families:
    close-rivers: {kind: riverswim, concentration: 200}
    random-mdps: {kind: random, concentration: 10}
  methods: [no-bias, oracle, low-bias, high-bias, empirical-bayes, frozen]
