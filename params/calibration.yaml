# Can 2,000 target steps do what a million do from scratch?
seeds: 5

transfer:
  evaluation: {points: 4, episodes: 5}
  tasks: [fat-cheetah, crippled-cheetah, fat-walker, grippy-hopper]
  methods:
    scratch: {target_steps: 1M}
    calibrate: {target_steps: 2000}
