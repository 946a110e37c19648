# A cheetah gets heavier, then loses gravity, then motor strength. Each method goes on from its own
# last policy. Which learns fastest, and which forgets least? This study runs the code beside it.
#
# Each method gets four candidates. The three methods in this folder are variants of `warm-start`.
# They take its default settings of PPO, and tune the one option that makes them differ from it.
title: Learning and forgetting over three shifts
seeds: {start: 5, up_to: 40}
tuning: {seeds: 2}
baseline: warm-start
transfer:
  source_steps: 300k
  target_steps: 100k
  evaluation: {points: 10, episodes: 2}
  tasks:
    heavy: {robot: HalfCheetah-v5, shift: {total_mass: x2}}
    floating: {robot: HalfCheetah-v5, shift: {gravity: -5}, after: heavy}
    weak: {robot: HalfCheetah-v5, shift: {gear: x0.5}, after: floating}
  methods:
    warm-start: {name: Warm start, ppo: {learning_rate: {tune: [3e-4, 1e-3, 3e-3, 1e-2]}}}
    atl: {name: ATL, ppo: {learning_rate: {tune: [1e-3, 3e-3, 1e-2, 3e-2]}}}
    shrink-and-perturb:
      name: Shrink and perturb
      kind: "shrink_and_perturb:ShrinkAndPerturb"
      ppo: &defaults {learning_rate: 3e-3, initial_log_std: -0.9}
      shrink: {tune: [0.4, 0.6, 0.8, 0.95]}
    l2-to-source:
      name: L2 to the source
      kind: "l2_to_source:L2ToSource"
      ppo: *defaults
      strength: {tune: [0.001, 0.01, 0.1, 1]}
    ewc: {name: EWC, kind: "ewc:EWC", ppo: *defaults, strength: {tune: [0.001, 0.01, 0.1, 1]}}
claims:
  atl-faster: {method: atl, beats: warm-start, metric: area}
  shrinking-faster: {method: shrink-and-perturb, beats: warm-start, metric: area}
  l2-faster: {method: l2-to-source, beats: warm-start, metric: area}
  ewc-faster: {method: ewc, beats: warm-start, metric: area}
  atl-forgets-less: {method: atl, beats: warm-start, metric: forgetting}
  shrinking-forgets-less: {method: shrink-and-perturb, beats: warm-start, metric: forgetting}
  l2-forgets-less: {method: l2-to-source, beats: warm-start, metric: forgetting}
  ewc-forgets-less: {method: ewc, beats: warm-start, metric: forgetting}
