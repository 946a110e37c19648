# The search behind the source policies' PPO on HalfCheetah. Seeds from 1000 up are never reported.
seeds: [1000, 1001]

transfer:
  target_steps: 300k
  evaluation: {points: 10, episodes: 2}
  ppo: {learning_rate: 1e-3, epochs: 6, gae_lambda: 0.92}
  tasks:
    cheetah: {robot: HalfCheetah-v5, shift: {}}
  methods:
    ppo:
      kind: scratch
      ppo:
        gamma: {sweep: [0.98, 0.99]}
        initial_log_std: {sweep: [-1.4, -0.7]}
