# An environment with no MuJoCo in it: Gymnasium's pendulum, from the Earth to the Moon.
seeds: 1
transfer:
  source_steps: 150k
  target_steps: 150k
  ppo: {gamma: 0.95}
  evaluation: {points: 5, episodes: 10}
  tasks:
    moon:
      robot: Pendulum-v1
      target: {kwargs: {g: 1.6}}
  methods: [zero-shot, scratch, warm-start]
