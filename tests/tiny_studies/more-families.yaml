seeds: [1000]
meta:
  episodes: 110
  horizon: 8
  train_tasks: 2
  test_tasks: 1
  probe_tasks: 0
  families:
    riverswim:
    misaligned:
    frozen-lake:
    lock:
    bridges:
    tabular: {kind: arrays, file: tabular.npz}
    linear: {kind: arrays, file: linear.npz}
  methods: [low-bias]
