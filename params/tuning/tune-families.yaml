# The settings of the methods that train on a family, with the same two for each.
seeds: [1000]

transfer:
  target_steps: 0
  evaluation: {episodes: 10}
  tasks:
    family:
      robot: HalfCheetah-v5
      shift: &family
        total_mass: {uniform: [x0.5, x2]}
        gear: {bthigh: {choice: [x1, x-1]}, fthigh: {choice: [x1, x-1]}}
  methods:
    rma: {ranges: *family, ppo: &noise {learning_rate: 3e-3, initial_log_std: {sweep: [-0.9, -0.5]}}}
    with-history: {kind: domain-randomisation, ranges: *family, simulator_steps: 1.5M, history: 4, ppo: *noise}
    domain-randomisation: {ranges: *family, simulator_steps: 1.5M, ppo: *noise}
