# The search behind the source policies' PPO on Hopper. Seeds from 1000 up are never reported.
seeds: [1000]

transfer:
  target_steps: 400k
  evaluation: {points: 10, episodes: 3}
  ppo: {learning_rate: 2e-3, epochs: 8, minibatch: 256, gae_lambda: 0.98}
  tasks:
    hopper: {robot: Hopper-v5, shift: {}}
  methods:
    ppo:
      kind: scratch
      ppo:
        gamma: {sweep: [0.99, 0.995]}
        entropy_bonus: {sweep: [0, 0.01]}
