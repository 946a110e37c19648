# A search over each MatrixRL method's radius and ridge, for each family: sixteen settings each, on
# seeds and layouts that are never reported. params/tuned-families.yaml has the winners.
# `no-bias` has no prior guess to stay close to, so it searches weaker ridges.
seeds: [1000, 1001]

meta:
  episodes: 100
  horizon: 20
  train_tasks: 6
  test_tasks: 8
  probe_tasks: 0
  families:
    wide-rivers: {kind: riverswim, concentration: 2}
    close-rivers: {kind: riverswim, concentration: 200}
    random: {layout: 1001}
    low-rank: {layout: 1001}
    misaligned:
    frozen-lake:
    lock:
    bridges:
  methods:
    no-bias:
      bonus_scale: &scales {sweep: [3e-5, 1e-4, 5e-4, 3e-3]}
      regularisation: {sweep: [1e-6, 1e-5, 0.001, 0.1]}
    oracle: &search
      bonus_scale: *scales
      regularisation: {sweep: [auto, 0.001, 0.1, 10]}
    low-bias: *search
    high-bias: *search
    empirical-bayes: *search
    frozen: *search
