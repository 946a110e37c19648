# The readings of Adapt-to-Learn: {ours, printed} x {β learned, 0.5, 1} x {random, source weights},
# then each remaining choice alone. Results: figures/ablation.pdf and latex/ablation.tex.
seeds: 5

transfer:
  source_steps: 1M
  target_steps: 500k
  evaluation: {points: 10, episodes: 3}
  tasks:
    fat-cheetah:
    crippled-cheetah:
    cheetah: {robot: HalfCheetah-v5, shift: {}, target_steps: 100k}  # the positive controls
  methods:
    scratch:
    warm-start:
    zero-shot:

    atl:
    atl-half: {kind: atl, beta: 0.5, beta_rate: 0}
    atl-one: {kind: atl, beta: 1, beta_rate: 0}
    atl-source: {kind: atl, start: source}
    atl-source-half: {kind: atl, start: source, beta: 0.5, beta_rate: 0}
    atl-source-one: {kind: atl, start: source, beta: 1, beta_rate: 0}

    atl-printed:
    printed-half: {kind: atl-printed, beta: 0.5, beta_rate: 0}
    printed-one: {kind: atl-printed, beta: 1, beta_rate: 0}
    printed-source: {kind: atl-printed, start: source}
    printed-source-half: {kind: atl-printed, start: source, beta: 0.5, beta_rate: 0}
    printed-source-one: {kind: atl-printed, start: source, beta: 1, beta_rate: 0}

    sampled-action: {kind: atl, source_action: sampled}
    algorithm-1: {kind: atl-printed, intrinsic: algorithm-1}
    prose: &prose {kind: atl-printed, intrinsic: consistent, mix: consistent, gradient: consistent}
    fixed-sigma: {<<: *prose, sigma: 0.5}
    rms: {<<: *prose, normaliser: rms}
    z-score: {<<: *prose, normaliser: z-score}
