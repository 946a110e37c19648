# PPO's learning rate for the methods of the study `fleet` that train on a family.
seeds: [1000]

transfer:
  target_steps: 0
  tasks:
    family:
      robot: HalfCheetah-v5
      shift: &family
        total_mass: {uniform: [x0.75, x1.5]}
        gear: {choice: [x1, x-1]}
  methods:
    with-history:
      kind: domain-randomisation
      ranges: *family
      history: 4
      simulator_steps: 1M
      ppo: &ppo {learning_rate: {sweep: [1e-3, 3e-3]}, initial_log_std: -0.9, critic: privileged}
    domain-randomisation: {ranges: *family, simulator_steps: 1M, ppo: *ppo}
    rma: {ranges: *family, simulator_steps: 1M, ppo: {learning_rate: {sweep: [1e-3, 3e-3]}, initial_log_std: -0.9}}
