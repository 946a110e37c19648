# PPO's settings for the methods that train on a family.
seeds: [1000]

transfer:
  target_steps: 0
  evaluation: {episodes: 10}
  tasks:
    family:
      robot: HalfCheetah-v5
      shift: &family
        total_mass: {uniform: [x0.5, x2]}
        gear: {choice: [x1, x-1]}
  methods:
    with-history:
      kind: domain-randomisation
      ranges: *family
      history: 4
      simulator_steps: 500k
      ppo: &ppo {learning_rate: {sweep: [1e-3, 3e-3]}, initial_log_std: -0.9, critic: privileged}
    domain-randomisation: {ranges: *family, simulator_steps: 500k, ppo: *ppo}
