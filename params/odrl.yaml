# ODRL's 80 locomotion tasks, with its budgets and methods. This is a study for a cluster: see docs/tasks.md.
seeds: 5

transfer:
  learner: sac
  source_steps: 1M
  target_steps: 100k
  evaluation: {points: 10, episodes: 10}
  methods:
    zero-shot:
    scratch:
    sac-tune:
    # Two separate classifiers of width 256 on (s, a, s'), at a rate of 3e-4, on the full buffers.
    darc: {classifiers: odrl, weight: 1, classifier_noise: 1}
    par: {weight: 0.1, encoder_width: 256, encoder_rate: 3e-4, encoder_every: 200}
    calibrate:
  tasks:
    - odrl-ant-friction-0.1
    - odrl-ant-friction-0.5
    - odrl-ant-friction-2.0
    - odrl-ant-friction-5.0
    - odrl-ant-gravity-0.1
    - odrl-ant-gravity-0.5
    - odrl-ant-gravity-2.0
    - odrl-ant-gravity-5.0
    - odrl-ant-kinematic-anklejnt-easy
    - odrl-ant-kinematic-anklejnt-medium
    - odrl-ant-kinematic-anklejnt-hard
    - odrl-ant-kinematic-hipjnt-easy
    - odrl-ant-kinematic-hipjnt-medium
    - odrl-ant-kinematic-hipjnt-hard
    - odrl-ant-morph-alllegs-easy
    - odrl-ant-morph-alllegs-medium
    - odrl-ant-morph-alllegs-hard
    - odrl-ant-morph-halflegs-easy
    - odrl-ant-morph-halflegs-medium
    - odrl-ant-morph-halflegs-hard
    - odrl-halfcheetah-friction-0.1
    - odrl-halfcheetah-friction-0.5
    - odrl-halfcheetah-friction-2.0
    - odrl-halfcheetah-friction-5.0
    - odrl-halfcheetah-gravity-0.1
    - odrl-halfcheetah-gravity-0.5
    - odrl-halfcheetah-gravity-2.0
    - odrl-halfcheetah-gravity-5.0
    - odrl-halfcheetah-kinematic-footjnt-easy
    - odrl-halfcheetah-kinematic-footjnt-medium
    - odrl-halfcheetah-kinematic-footjnt-hard
    - odrl-halfcheetah-kinematic-thighjnt-easy
    - odrl-halfcheetah-kinematic-thighjnt-medium
    - odrl-halfcheetah-kinematic-thighjnt-hard
    - odrl-halfcheetah-morph-thigh-easy
    - odrl-halfcheetah-morph-thigh-medium
    - odrl-halfcheetah-morph-thigh-hard
    - odrl-halfcheetah-morph-torso-easy
    - odrl-halfcheetah-morph-torso-medium
    - odrl-halfcheetah-morph-torso-hard
    - odrl-hopper-friction-0.1
    - odrl-hopper-friction-0.5
    - odrl-hopper-friction-2.0
    - odrl-hopper-friction-5.0
    - odrl-hopper-gravity-0.1
    - odrl-hopper-gravity-0.5
    - odrl-hopper-gravity-2.0
    - odrl-hopper-gravity-5.0
    - odrl-hopper-kinematic-footjnt-easy
    - odrl-hopper-kinematic-footjnt-medium
    - odrl-hopper-kinematic-footjnt-hard
    - odrl-hopper-kinematic-legjnt-easy
    - odrl-hopper-kinematic-legjnt-medium
    - odrl-hopper-kinematic-legjnt-hard
    - odrl-hopper-morph-foot-easy
    - odrl-hopper-morph-foot-medium
    - odrl-hopper-morph-foot-hard
    - odrl-hopper-morph-torso-easy
    - odrl-hopper-morph-torso-medium
    - odrl-hopper-morph-torso-hard
    - odrl-walker2d-friction-0.1
    - odrl-walker2d-friction-0.5
    - odrl-walker2d-friction-2.0
    - odrl-walker2d-friction-5.0
    - odrl-walker2d-gravity-0.1
    - odrl-walker2d-gravity-0.5
    - odrl-walker2d-gravity-2.0
    - odrl-walker2d-gravity-5.0
    - odrl-walker2d-kinematic-footjnt-easy
    - odrl-walker2d-kinematic-footjnt-medium
    - odrl-walker2d-kinematic-footjnt-hard
    - odrl-walker2d-kinematic-thighjnt-easy
    - odrl-walker2d-kinematic-thighjnt-medium
    - odrl-walker2d-kinematic-thighjnt-hard
    - odrl-walker2d-morph-leg-easy
    - odrl-walker2d-morph-leg-medium
    - odrl-walker2d-morph-leg-hard
    - odrl-walker2d-morph-torso-easy
    - odrl-walker2d-morph-torso-medium
    - odrl-walker2d-morph-torso-hard
