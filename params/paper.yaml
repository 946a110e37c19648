# Adapt-to-Learn's four experiments, with the settings of its Table II.
#
# The layers are those that give the table's counts of parameters. "Policy Iter" is read as a count
# of episodes, of 1,000 steps each; as a count of batches it would be 7.5M, 100M and 60M steps. A
# batch of n episodes is n robots for 1,000 steps. Source policies get the same settings, and what
# the table leaves out keeps carryover's default. `cheetah` has no shift: it is the positive
# control, under the same settings for a third of the steps.
#
# `atl-printed` fails that control, so the walker, which takes longest, leaves it out.
#
# The table gives no action noise, so all methods start with the same one on the target.
#
# Each of the table's rates is 9e-4 over the width of the second layer. A PPO that was widely copied
# then (pat-coady/trpo) divides by the square root of that width, so the table may have dropped the
# root. `cheetah-faster` is the control at that higher rate.
seeds: 5

transfer:
  ppo: {gamma: 0.995, anneal: false, rollout_steps: 1000}
  evaluation: {points: 10, episodes: 3}
  tasks:
    fat-cheetah: &cheetah
      source_steps: 1.5M
      target_steps: 1.5M
      ppo: {hidden: [170, 100, 60], learning_rate: 9e-6, environments: 5}
    crippled-cheetah: *cheetah
    cheetah: {<<: *cheetah, robot: HalfCheetah-v5, shift: {}, target_steps: 500k}
    cheetah-faster:
      robot: HalfCheetah-v5
      shift: {}
      source_steps: 500k
      target_steps: 500k
      ppo: {hidden: [170, 100, 60], learning_rate: 9e-5, environments: 5}
      methods: [scratch, atl, atl-printed]
    fat-walker:
      source_steps: 5M
      target_steps: 5M
      ppo: {hidden: [180, 103, 60], learning_rate: 8.7e-6, environments: 20}
      methods: [zero-shot, scratch, warm-start, atl]
    grippy-hopper:
      source_steps: 3M
      target_steps: 3M
      ppo: {hidden: [120, 60, 30], learning_rate: 1.5e-5, environments: 20}
  methods:
    zero-shot:
    scratch: &noise {ppo: {initial_log_std: -0.9}}
    warm-start: *noise
    atl: *noise
    atl-printed: {<<: *noise, beta: 0.5, beta_rate: 0.1}

figures:
  table-ii:
    kind: learning-curves
    tasks: [fat-cheetah, fat-walker, grippy-hopper, crippled-cheetah]
    methods: [atl, atl-printed, scratch, warm-start, zero-shot]
