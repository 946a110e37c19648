# Settings where two of MatrixRL's regret bounds lie below the largest possible regret, and so
# could be broken: a short horizon, a close family, the true mean as the bias and a large λ.
seeds: 5

meta:
  episodes: 300
  horizon: 5
  train_tasks: 0
  test_tasks: 8
  probe_tasks: 8
  families:
    river: {kind: riverswim, states: 3, concentration: 1e5}
    random: {states: 3, actions: 2, concentration: 1e5}
  methods:
    oracle: {regularisation: 1e8}
