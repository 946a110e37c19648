# Every method and rule, with budgets too small to learn anything.
seeds: 1

transfer:
  source_steps: 2048
  target_steps: 1024
  ppo: {environments: 8}
  evaluation: {points: 10, episodes: 1, final_episodes: 2}
  tasks:
    grippy-hopper:
      methods: [zero-shot, scratch, warm-start, atl, atl-printed, residual, kickstarting,
                jump-start, darc, domain-randomisation, rma, calibrate]
    sac-hopper:
      kind: grippy-hopper
      learner: sac
      sac: {warmup_steps: 256, updates_per_step: 0.125}
      methods: [sac-tune, par]
  methods:
    zero-shot:
    scratch:
    warm-start:
    atl:
    atl-printed:
    residual:
    kickstarting: {until: 1}
    jump-start:
    darc: {learner: ppo, simulator_steps: 1024}
    domain-randomisation: {simulator_steps: 1024}
    rma: {simulator_steps: 2048, ranges: {total_mass: {uniform: [x0.5, x2]}}}
    calibrate: {simulator_steps: 20k, probe_steps: 64, rounds: 1}
    sac-tune:
    par: {simulator_steps: 1024, encoder_every: 10}

meta:
  episodes: 10
  horizon: 10
  train_tasks: 2
  test_tasks: 2
  probe_tasks: 1
  families:
    riverswim:
  methods: [no-bias, oracle, low-bias, high-bias, empirical-bayes, frozen]
