# The search for the defaults of the methods that train in the simulator.
seeds: [1000]

transfer:
  source_steps: 1M
  target_steps: 200k
  evaluation: {points: 10, episodes: 2}
  tasks: [fat-cheetah, crippled-cheetah]
  methods:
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
