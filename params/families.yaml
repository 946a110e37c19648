# Every built-in task family with every MatrixRL method, and RiverSwim from wide to close.
seeds: {start: 5, up_to: 40}

meta:
  episodes: 300
  horizon: 20
  train_tasks: 40
  test_tasks: 20
  families:
    riverswim: {concentration: {sweep: [2, 20, 200, 2000]}}
    random: {concentration: 10}
    low-rank:
    misaligned:
    frozen-lake:
    lock:
    bridges:
    identical-rivers: {kind: misaligned, misalignment: 0}  # the positive controls
  methods: [no-bias, oracle, low-bias, high-bias, empirical-bayes, frozen]
