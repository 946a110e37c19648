# The default spread of domain randomisation, and its settings of PPO.
seeds: [1000]

transfer:
  source_steps: 1M
  target_steps: 0
  tasks:
    heavy: {robot: HalfCheetah-v5, shift: {total_mass: {sweep: [x0.7, x1.2, x1.4, x1.9, x2.5]}}}
  methods:
    zero-shot:
    domain-randomisation: {spread: {sweep: [1.5, 2, 3]}, ppo: {learning_rate: 3e-3, initial_log_std: -0.9}}
    robots-ppo: {kind: domain-randomisation, spread: 2, ppo: {learning_rate: 1e-3, initial_log_std: -1.4}}
