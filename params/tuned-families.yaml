# Each MatrixRL method with its best radius and ridge on each family, from the study `tune-ridge`.
# In `lock` and `bridges` the tasks' best policies differ. `identical-rivers` is the positive control.
seeds: {start: 5, up_to: 40}
tuned_in: [tuning/tune-ridge.yaml]

meta:
  episodes: 100
  horizon: 20
  train_tasks: 6
  test_tasks: 8
  probe_tasks: 2
  families:
    wide-rivers:
      kind: riverswim
      concentration: 2
      methods:
        no-bias: {bonus_scale: 3e-3, regularisation: 0.1}
        oracle: {bonus_scale: 1e-4, regularisation: 10}
        low-bias: {bonus_scale: 3e-3, regularisation: 0.1}
        high-bias: {bonus_scale: 3e-5, regularisation: 10}
        empirical-bayes: {bonus_scale: 3e-5, regularisation: 10}
        frozen: {bonus_scale: 1e-4, regularisation: auto}
    close-rivers:
      kind: riverswim
      concentration: 200
      methods:
        no-bias: {bonus_scale: 5e-4, regularisation: 0.001}
        oracle: {bonus_scale: 3e-5, regularisation: 10}
        low-bias: {bonus_scale: 1e-4, regularisation: 10}
        high-bias: {bonus_scale: 1e-4, regularisation: 10}
        empirical-bayes: {bonus_scale: 3e-5, regularisation: auto}
        frozen: {bonus_scale: 3e-3, regularisation: 10}
    random:
      methods:
        no-bias: {bonus_scale: 3e-5, regularisation: 1e-5}
        oracle: {bonus_scale: 3e-5, regularisation: 10}
        low-bias: {bonus_scale: 3e-5, regularisation: 0.1}
        high-bias: {bonus_scale: 3e-5, regularisation: 0.1}
        empirical-bayes: {bonus_scale: 1e-4, regularisation: 10}
        frozen: {bonus_scale: 5e-4, regularisation: auto}
    low-rank:
      methods:
        no-bias: {bonus_scale: 5e-4, regularisation: 0.001}
        oracle: {bonus_scale: 3e-5, regularisation: 10}
        low-bias: {bonus_scale: 5e-4, regularisation: 0.1}
        high-bias: {bonus_scale: 1e-4, regularisation: 10}
        empirical-bayes: {bonus_scale: 1e-4, regularisation: 10}
        frozen: {bonus_scale: 5e-4, regularisation: 0.1}
    misaligned:
      methods:
        no-bias: {bonus_scale: 5e-4, regularisation: 0.001}
        oracle: {bonus_scale: 1e-4, regularisation: 10}
        low-bias: {bonus_scale: 5e-4, regularisation: 0.1}
        high-bias: {bonus_scale: 5e-4, regularisation: 0.1}
        empirical-bayes: {bonus_scale: 1e-4, regularisation: auto}
        frozen: {bonus_scale: 5e-4, regularisation: 0.1}
    frozen-lake:
      methods:
        no-bias: {bonus_scale: 1e-4, regularisation: 0.001}
        oracle: {bonus_scale: 5e-4, regularisation: 10}
        low-bias: {bonus_scale: 1e-4, regularisation: 0.1}
        high-bias: {bonus_scale: 3e-5, regularisation: 0.1}
        empirical-bayes: {bonus_scale: 1e-4, regularisation: 10}
        frozen: {bonus_scale: 3e-5, regularisation: 10}
    lock:
      methods:
        no-bias: {bonus_scale: 1e-4, regularisation: 0.001}
        oracle: {bonus_scale: 1e-4, regularisation: 10}
        low-bias: {bonus_scale: 1e-4, regularisation: 0.1}
        high-bias: {bonus_scale: 3e-5, regularisation: 0.1}
        empirical-bayes: {bonus_scale: 3e-5, regularisation: auto}
        frozen: {bonus_scale: 1e-4, regularisation: 10}
    bridges:
      methods:
        no-bias: {bonus_scale: 1e-4, regularisation: 0.001}
        oracle: {bonus_scale: 1e-4, regularisation: 10}
        low-bias: {bonus_scale: 1e-4, regularisation: 0.1}
        high-bias: {bonus_scale: 3e-5, regularisation: 0.1}
        empirical-bayes: {bonus_scale: 5e-4, regularisation: 10}
        frozen: {bonus_scale: 5e-4, regularisation: auto}
    identical-rivers: {kind: misaligned, misalignment: 0}
  methods: [no-bias, oracle, low-bias, high-bias, empirical-bayes, frozen]
