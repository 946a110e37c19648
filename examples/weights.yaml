# Three methods that act on weights, beside a plain warm start. This study runs the code beside it.
seeds: 2
transfer:
  source_steps: 100k
  target_steps: 50k
  evaluation: {points: 5, episodes: 2}
  tasks:
    heavy: {robot: HalfCheetah-v5, shift: {total_mass: x1.5}}
  methods:
    warm-start:
    shrink-and-perturb: {kind: "shrink_and_perturb:ShrinkAndPerturb"}
    l2-to-source: {kind: "l2_to_source:L2ToSource"}
    ewc: {kind: "ewc:EWC"}
