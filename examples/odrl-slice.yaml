# One ODRL task of each kind, with a tenth of ODRL's source and target steps.
#
# The tasks follow a rule, not a result: the robot that is fastest to simulate, the factor 0.5 or
# the level `medium`, and the first joint and body part in alphabetical order. `darc` and `par`
# take 20 times as long as `sac-tune`, so they run on the first and the last task only.
seeds: 5

transfer:
  learner: sac
  source_steps: 100k
  target_steps: 10k
  evaluation: {points: 10, episodes: 5}
  tasks:
    odrl-halfcheetah-friction-0.5:
    odrl-halfcheetah-gravity-0.5: &cheap {methods: [zero-shot, scratch, sac-tune, calibrate]}
    odrl-halfcheetah-kinematic-footjnt-medium: *cheap
    odrl-halfcheetah-morph-thigh-medium:
  methods:
    zero-shot:
    # A tenth of this target budget.
    scratch: &short {sac: {warmup_steps: 1000}}
    sac-tune: *short
    darc: {<<: *short, simulator_steps: 100k, classifiers: odrl, weight: 1, classifier_noise: 1}
    par: {<<: *short, simulator_steps: 100k}
    calibrate: {<<: *short, simulator_steps: 100k}
