# `calibrate` on a longer limb, late actions and noisy sensors.
seeds: 3

transfer:
  target_steps: 500k
  evaluation: {points: 10, episodes: 3}
  tasks: [tall-cheetah, laggy-cheetah, noisy-cheetah]
  methods: [scratch, calibrate]
