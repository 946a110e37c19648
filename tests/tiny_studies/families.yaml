# Every estimator on one-hot and on dense features, and every task family.
seeds: [1000]
meta:
  episodes: 12
  horizon: 8
  train_tasks: 3
  test_tasks: 2
  probe_tasks: 1
  families:
    random: {states: 5, test: {concentration: 3}}
    low-rank: {states: 8, d: 3}
  methods: [no-bias, oracle, low-bias, high-bias, empirical-bayes, frozen]
