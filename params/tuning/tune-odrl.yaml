# A first look at SAC's off-dynamics methods on one ODRL task, with a twenty-fifth of its budgets.
# Nothing is searched: each method has ODRL's settings.
seeds: [1000, 1001]

transfer:
  learner: sac
  source_steps: 40k
  target_steps: 4k
  sac: {warmup_steps: 1000}
  evaluation: {points: 10, episodes: 3}
  tasks: [odrl-halfcheetah-gravity-2.0]
  methods:
    zero-shot:
    scratch:
    sac-tune:
    darc: {simulator_steps: 40k, classifiers: odrl, weight: 1, classifier_noise: 1}
    par: {simulator_steps: 40k}
