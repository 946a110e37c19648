# Ranges, histories, privileged critics and a learned prior. Then a carryover.Robot with a flawed log.
seeds: [1000]
transfer:
  target_steps: 64
  ppo: {environments: 2, rollout_steps: 16, epochs: 1, hidden: [8]}
  evaluation: {points: 1, episodes: 2, final_episodes: 2}
  tasks:
    swings:
      robot: "own_code:Swing"
      source_policy: "own_code:lean"
      shift: &family
        mass: {log_uniform: [x0.5, x2], each: true}
        gear: {choice: [x1, x-1]}
        action_delay: {uniform: [0, 2]}
        observation_noise: {uniform: [0, 0.01]}
      methods: [rma, remembering, remembering-sac]
    heavy-swing:
      robot: "own_code:Swing"
      source_policy: "own_code:lean"
      shift: {total_mass: x1.5}
      logs: [swing.csv]
      methods: [from-a-flawed-log]
    light-swing: {robot: "own_code:Swing", source_policy: "own_code:lean", shift: {total_mass: x0.7}, methods: [with-prior]}
  methods:
    rma: {ranges: *family, simulator_steps: 1280, student_share: 0.5, estimator_width: 4, history: 2}
    remembering: {kind: domain-randomisation, ranges: *family, simulator_steps: 64, history: 2, ppo: {critic: privileged}}
    remembering-sac:
      kind: domain-randomisation
      ranges: *family
      simulator_steps: 32
      learner: sac
      sac: {critic: privileged, environments: 2, hidden: [8], critic_hidden: [8], minibatch: 8, warmup_steps: 16, updates_per_step: 0.1}
    from-a-flawed-log: {kind: calibrate, start: random, simulator_steps: 96, probe_steps: 0, rounds: 1}
    with-prior:
      {kind: calibrate, start: random, simulator_steps: 2000, probe_steps: 16, rounds: 1, earlier_robots: 2, earlier_steps: 32, family: {total_mass: {uniform: [x0.5, x2]}}}
