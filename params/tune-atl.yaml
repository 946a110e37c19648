# The search behind the defaults of `warm-start`, and behind σ and the normaliser of `atl` with
# shared credit. params/tune-methods.yaml gives the other methods the same effort: four settings,
# one seed, 200k steps, on two tasks.
seeds: [1000]

transfer:
  source_steps: 1M
  target_steps: 200k
  evaluation: {points: 5, episodes: 2}
  tasks: [fat-cheetah, crippled-cheetah]
  methods:
    atl:
      credit: shared
      source_action: sampled
      normaliser: {sweep: [range, rms]}
      sigma: {sweep: [0.5, 1]}
    warm-start:
      noise: {sweep: [source, reset]}
      critic: {sweep: [source, reset]}
