# Your own method beside the built-in ones. This study runs the code in stay_close.py.
seeds: 2
transfer:
  source_steps: 100k
  target_steps: 50k
  evaluation: {points: 5, episodes: 2}
  tasks:
    heavy: {robot: HalfCheetah-v5, shift: {total_mass: x1.5}}
  methods:
    scratch:
    warm-start:
    stay-close: {kind: "stay_close:StayClose", weight: 0.1}
