# The search for the other methods' defaults, with the effort of params/tune-atl.yaml.
seeds: [1000]

transfer:
  source_steps: 1M
  target_steps: 200k
  evaluation: {points: 5, episodes: 2}
  tasks: [fat-cheetah, crippled-cheetah]
  methods:
    residual:
      critic_warmup: {sweep: [0, 0.02, 0.05, 0.1]}
    kickstarting:
      weight: {sweep: [0.01, 0.1]}
      until: {sweep: [0.1, 0.5]}
    jump-start:
      guide_steps: {sweep: [50, 250]}
      until: {sweep: [0.1, 0.5]}
    darc:
      learner: ppo
      simulator_steps: 200k
      weight: {sweep: [0.3, 1]}
      classifier_noise: {sweep: [0.3, 1]}
    domain-randomisation:
      simulator_steps: 200k
      spread: {sweep: [1.5, 3]}
      noise: {sweep: [source, reset]}
    calibrate:
      simulator_steps: 200k
      start: {sweep: [random, source]}
      rounds: {sweep: [2, 4]}
