# Stable-Baselines3's SAC as a method. This study runs the code in sac.py, and needs the extra `bench`.
seeds: 1
transfer:
  source_steps: 100k
  target_steps: 5k
  evaluation: {points: 5, episodes: 2}
  tasks:
    slippery-hopper:
  methods:
    scratch:
    sac: {kind: "sac:SoftActorCritic", batch_size: 128}
