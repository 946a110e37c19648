# MatrixRL's estimators, each with its best radius and ridge on this family in params/tune-ridge.yaml.
seeds: 5

meta:
  episodes: 300
  horizon: 20
  train_tasks: 12
  test_tasks: 8
  probe_tasks: 0
  families:
    riverswim: {concentration: 200}
  methods:
    no-bias: {bonus_scale: 0.003, regularisation: 0.1}
    oracle: {bonus_scale: 0.0001, regularisation: 10}
    low-bias: {bonus_scale: 0.0003, regularisation: 10}
    high-bias: {bonus_scale: 0.0001, regularisation: 10}
    empirical-bayes: {bonus_scale: 0.0001, regularisation: auto}
