# A search over each MatrixRL estimator's radius and ridge: the same sixteen settings for all, on
# seeds and a random MDP that are never reported. tables/best.csv has each family's winners, and
# summary.csv also has each setting's regret over 100 episodes.
seeds: [1000, 1001]

meta:
  episodes: 300
  horizon: 20
  train_tasks: 4
  test_tasks: 4
  probe_tasks: 0
  families:
    riverswim: {concentration: 200}
    random: {concentration: 10, layout: 1001}
    misaligned:
  methods:
    no-bias: &search
      bonus_scale: {sweep: [1e-4, 3e-4, 1e-3, 3e-3]}
      regularisation: {sweep: [auto, 0.001, 0.1, 10]}
    oracle: *search
    low-bias: *search
    high-bias: *search
    empirical-bayes: *search
