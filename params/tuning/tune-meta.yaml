# Where each MatrixRL method's default bonus_scale comes from: the same five values for all, on
# a seed and a random MDP that are never reported. The winners are the rows of tables/best.csv
# whose task is *.
seeds: [1001]

meta:
  episodes: 300
  horizon: 20
  train_tasks: 6
  test_tasks: 8
  probe_tasks: 0
  families:
    riverswim: {concentration: 200}
    random: {concentration: 10, layout: 1000}
    misaligned:
  methods:
    no-bias: {bonus_scale: {sweep: [1e-4, 3e-4, 1e-3, 3e-3, 1e-2]}}
    oracle: {bonus_scale: {sweep: [1e-4, 3e-4, 1e-3, 3e-3, 1e-2]}}
    low-bias: {bonus_scale: {sweep: [1e-4, 3e-4, 1e-3, 3e-3, 1e-2]}}
    high-bias: {bonus_scale: {sweep: [1e-4, 3e-4, 1e-3, 3e-3, 1e-2]}}
    empirical-bayes: {bonus_scale: {sweep: [1e-4, 3e-4, 1e-3, 3e-3, 1e-2]}}
    frozen: {bonus_scale: {sweep: [1e-4, 3e-4, 1e-3, 3e-3, 1e-2]}}
