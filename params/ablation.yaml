# Which of our changes to Adapt-to-Learn's equations make it work?
#
# Each method below adds one change to the method above it, from the printed equations to `atl`.
# Each claim says that its change helps. All methods have the same default settings of PPO.
seeds: {start: 5, up_to: 40}
baseline: scratch

transfer:
  source_steps: 300k
  target_steps: 100k
  evaluation: {points: 10, episodes: 2}
  tasks: [rewired-cheetah, fat-cheetah]
  methods:
    scratch:
    atl-printed:
    signs: &signs {kind: atl-printed, intrinsic: consistent, mix: consistent, gradient: consistent}
    fixed-beta: {<<: *signs, beta: 0.5, beta_rate: 0}
    advantage: {kind: atl, beta: 0.5, beta_rate: 0, source_action: sampled}
    mean-action: {kind: atl, beta: 0.5, beta_rate: 0}
    learned-beta: {kind: atl, beta: 0.5}
    atl:

claims:
  signs-help: {method: signs, beats: atl-printed, metric: area}
  fixing-beta-helps: {method: fixed-beta, beats: signs, metric: area}
  advantage-helps: {method: advantage, beats: fixed-beta, metric: area}
  mean-action-helps: {method: mean-action, beats: advantage, metric: area}
  learning-beta-helps: {method: learned-beta, beats: mean-action, metric: area}
  low-first-beta-helps: {method: atl, beats: learned-beta, metric: area}
  all-changes-help: {method: atl, beats: atl-printed, metric: area}
  atl-beats-scratch: {method: atl, beats: scratch, metric: area}

style:
  order: [scratch, atl-printed, signs, fixed-beta, advantage, mean-action, learned-beta, atl]
