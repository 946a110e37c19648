# The readings of Adapt-to-Learn: {consistent, printed} x {β learned, 0.5, 1} x {random, source
# weights}, then each remaining choice alone. Results: figures/ablation.pdf and latex/ablation.tex.
seeds: 5

transfer:
  source_steps: 1M
  target_steps: 500k
  evaluation: {points: 10, episodes: 3}
  tasks: [fat-cheetah, crippled-cheetah]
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

    printed: &printed
      {kind: atl, intrinsic: printed, mix: printed, gradient: printed, credit: shared, source_action: sampled}
    printed-half: {<<: *printed, beta: 0.5, beta_rate: 0}
    printed-one: {<<: *printed, beta: 1, beta_rate: 0}
    printed-source: {<<: *printed, start: source}
    printed-source-half: {<<: *printed, start: source, beta: 0.5, beta_rate: 0}
    printed-source-one: {<<: *printed, start: source, beta: 1, beta_rate: 0}

    algorithm-1: {<<: *printed, intrinsic: algorithm-1}
    shared-credit: {kind: atl, credit: shared}
    sampled-action: {kind: atl, source_action: sampled}
    fixed-sigma: {kind: atl, sigma: 0.5}
    rms: {kind: atl, normaliser: rms}
    z-score: {kind: atl, normaliser: z-score}
