# A cheetah gets heavier, then loses gravity, then motor strength. Each method goes on from its own
# last policy. Which learns fastest, and which forgets least? This study runs the code beside it.
title: Learning and forgetting over three shifts
seeds: {start: 5, up_to: 20}
tuning: {seeds: 3}  # each method gets three candidates
baseline: warm-start
transfer:
  source_steps: 1M
  target_steps: 200k
  evaluation: {points: 10, episodes: 3}
  tasks:
    heavy: {robot: HalfCheetah-v5, shift: {total_mass: x2}}
    floating: {robot: HalfCheetah-v5, shift: {gravity: -5}, after: heavy}
    weak: {robot: HalfCheetah-v5, shift: {gear: x0.5}, after: floating}
  methods:
    warm-start: {name: Warm start, ppo: {learning_rate: {tune: [1e-4, 3e-4, 1e-3]}}}
    atl: {name: ATL, beta_rate: {tune: [0.1, 0.5, 2.5]}}
    shrink-and-perturb:
      name: Shrink and perturb
      kind: "shrink_and_perturb:ShrinkAndPerturb"
      shrink: {tune: [0.5, 0.8, 0.95]}
    l2-to-source: {name: L2 to the source, kind: "l2_to_source:L2ToSource", strength: {tune: [0.01, 0.1, 1]}}
    ewc: {name: EWC, kind: "ewc:EWC", strength: {tune: [0.01, 0.1, 1]}}
claims:
  atl-learns-faster: {method: atl, beats: warm-start, metric: area}
  shrinking-learns-faster: {method: shrink-and-perturb, beats: warm-start, metric: area}
  warm-start-learns-faster: {method: warm-start, beats: [l2-to-source, ewc], metric: area}
  anchoring-forgets-less:
    {method: l2-to-source, beats: [warm-start, atl, shrink-and-perturb], metric: forgetting}
  ewc-forgets-least:
    {method: ewc, beats: [warm-start, atl, shrink-and-perturb, l2-to-source], metric: forgetting}
