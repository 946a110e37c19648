# Each method's positive control: what it must do before a verdict on it means anything.
# The outcomes are in tables/controls.csv, and docs/controls.md explains them.
seeds: 5

transfer:
  source_steps: 300k
  target_steps: 100k
  evaluation: {points: 10, episodes: 2}
  tasks:
    cheetah:
      robot: HalfCheetah-v5
      shift: {}
      methods: [scratch, scratch-again, atl, atl-printed, zero-shot, warm-start, residual, kickstarting, jump-start]
    hopper: {robot: Hopper-v5, shift: {}, source_steps: 500k, methods: [scratch, atl]}
    walker:
      robot: Walker2d-v5
      source: {geom_friction: {foot_geom: 0.9}}
      shift: {}
      source_steps: 600k
      methods: [scratch, atl]
    heavy-cheetah: {robot: HalfCheetah-v5, shift: {total_mass: x1.5}, methods: [scratch, atl]}
    heavier-cheetah:
      robot: HalfCheetah-v5
      shift: {total_mass: x2.5}
      methods: [zero-shot, calibrate]
      target_steps: 2k
      evaluation: {points: 10}
    doubled-cheetah:
      robot: HalfCheetah-v5
      shift: {total_mass: x2}
      methods: [zero-shot, domain-randomisation, rma]
      target_steps: 0
    dead-jet:
      robot: Swimmer-v5
      xml_file: two-motors.xml
      kwargs: {ctrl_cost_weight: 1, max_episode_steps: 50}
      shift: {gear: {jet: 0}}
      methods: [darc, source-only]
      target_steps: 3k
      learner: ppo
      ppo: {gamma: 0.8, environments: 8, minibatch: 128}
      evaluation: {points: 10}
    dead-jet-sac:
      robot: Swimmer-v5
      xml_file: two-motors.xml
      kwargs: {ctrl_cost_weight: 1, max_episode_steps: 50}
      shift: {gear: {jet: 0}}
      methods: [darc-sac, par, source-only-sac]
      target_steps: 1k
      learner: sac
      sac: {gamma: 0.8, hidden: [32, 32], critic_hidden: [32, 32], warmup_steps: 500}
      evaluation: {points: 10}
    pole-sac:
      robot: InvertedPendulum-v5
      kwargs: {max_episode_steps: 200}
      shift: {}
      methods: [scratch, sac-tune]
      source_steps: 8k
      target_steps: 3k
      learner: sac
      sac: {hidden: [32, 32], critic_hidden: [32, 32], warmup_steps: 500}
  methods:
    scratch:
    scratch-again: {kind: scratch, seed_offset: 5}
    atl:
    atl-printed:
    zero-shot:
    warm-start: {target_steps: 20k}
    residual: {target_steps: 20k}
    kickstarting:
    jump-start:
    domain-randomisation:
    rma: {ranges: {gear: {choice: [x1, x-1]}}}
    calibrate: {simulator_steps: 100k}
    darc: {simulator_steps: 15k, weight: 1}
    source-only: {kind: darc, simulator_steps: 15k, weight: 0}
    sac-tune:
    darc-sac: {kind: darc, simulator_steps: 8k, weight: 1}
    par: {simulator_steps: 8k, weight: 3, encoder_width: 16, encoder_every: 3, encoder_rate: 3e-3}
    source-only-sac: {kind: darc, simulator_steps: 8k, weight: 0, warmup: 1}

meta:
  episodes: 100
  train_tasks: 4
  test_tasks: 4
  probe_tasks: 0
  families:
    identical-rivers: {kind: misaligned, misalignment: 0}
  methods: [no-bias, oracle, low-bias, high-bias, empirical-bayes, frozen]
