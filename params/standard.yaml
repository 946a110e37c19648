# Adapt-to-Learn, its baselines and `calibrate` on seven tasks, and every task family.
seeds: 5

transfer:
  source_steps: 1M
  target_steps: 500k
  evaluation: {points: 10, episodes: 3}
  tasks:
    fat-cheetah:
    crippled-cheetah:
    icy-cheetah:
    rewired-cheetah:
    fat-walker:
    grippy-hopper:
    slippery-hopper:
    cheetah: {robot: HalfCheetah-v5, shift: {}, target_steps: 100k, methods: [scratch, warm-start, atl]}  # controls
  methods: [zero-shot, scratch, warm-start, atl, calibrate]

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
