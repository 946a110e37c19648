# Can `calibrate`, on at most 2,000 target steps, do what a million do from scratch?
# While its fit holds it takes only its probes, whatever the budget, so `standard` shares its runs.
seeds: 5

transfer:
  source_steps: 1M
  target_steps: 500k
  evaluation: {points: 10, episodes: 3}
  tasks: [fat-cheetah, crippled-cheetah, fat-walker, grippy-hopper]
  methods:
    scratch: {target_steps: 1M}
    calibrate:
