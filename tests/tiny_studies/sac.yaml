# Every branch of SAC, and each method that has one of its own for it.
seeds: [1000]
transfer:
  learner: sac
  source_steps: 240
  target_steps: 160
  sac: {hidden: [16, 16], critic_hidden: [16, 16], minibatch: 16, environments: 4, warmup_steps: 40, buffer_size: 256}
  evaluation: {points: 1, episodes: 1, final_episodes: 2}
  tasks:
    walker: {robot: Walker2d-v5, shift: {total_mass: x1.3}}
  methods:
    scratch: {target_steps: 600, sac: {critic_norm: layer, tune_temperature: false, updates_per_step: 0.2}}
    plain: {kind: scratch, sac: {critic_norm: none, normalise_observations: false, actor_delay: 1}}
    sac-tune:
    warm-start: {sac: {updates_per_step: 9}}
    residual:
    kickstarting: {weight: 0.1, until: 0.5}
    darc: {simulator_steps: 560, sac: {updates_per_step: 0.2}}
    darc-odrl: {kind: darc, classifiers: odrl, simulator_steps: 560, sac: {updates_per_step: 0.2}}
    par: {simulator_steps: 560, encoder_width: 8, encoder_every: 10, sac: {updates_per_step: 0.2}}
