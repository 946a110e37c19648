# Adapt-to-Learn and its baselines from `standard` on five other seeds, to see which verdicts change.
seeds: [5, 6, 7, 8, 9]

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
  methods: [zero-shot, scratch, warm-start, atl]
