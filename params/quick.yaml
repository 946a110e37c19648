# Adapt-to-Learn and its three baselines on the fat cheetah, and BUC-MatrixRL on two families.
seeds: 5

transfer:
  source_steps: 300k
  target_steps: 200k
  evaluation: {points: 8, episodes: 3}
  tasks:
    fat-cheetah:
  methods: [zero-shot, scratch, warm-start, atl]
