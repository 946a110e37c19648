# A first study, with budgets small enough to end in a few minutes.
#   carryover check study.yaml    shows what it changes and what it costs
#   carryover run study.yaml      writes results/study/report.html
# After an edit, only what the edit changed is trained again.

seeds: 3                        # a count, or a list such as [0, 1, 2]

transfer:                       # either part may be left out
  source_steps: 100k            # 1M gives a good source policy
  target_steps: 50k
  evaluation: {points: 10, episodes: 3}
  tasks:
    # fat-cheetah:              # a name alone is a built-in task
    heavy:
      robot: HalfCheetah-v5
      shift:
        total_mass: x1.5        # xN scales the present value
        damping: {bfoot: 1.5}   # a number is the new value; names may be globs, such as "f*"
  methods:
    zero-shot:
    scratch:
    warm-start:
    atl:
    # atl-fixed: {kind: atl, beta_rate: 0, beta: {sweep: [0.25, 0.5]}}

meta:
  episodes: 100
  train_tasks: 8
  test_tasks: 8
  families:
    rivers: {kind: riverswim, states: 6, concentration: 200}
  methods: [no-bias, oracle, empirical-bayes]
