# The search behind PPO's defaults for Hopper. Seeds from 1000 up are never reported.
seeds: [1000]

transfer:
  target_steps: 500k
  evaluation: {points: 5, episodes: 5}
  ppo: {epochs: 6}
  tasks:
    hopper: {robot: Hopper-v5, shift: {}}
  methods:
    ppo:
      kind: scratch
      ppo:
        gamma: {sweep: [0.99, 0.995]}
        gae_lambda: {sweep: [0.95, 0.98]}
        initial_log_std: 0
