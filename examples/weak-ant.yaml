# Any Gymnasium MuJoCo robot: an Ant with a third of its strength in one leg.
seeds: 1
transfer:
  source_steps: 100k
  target_steps: 30k
  ppo: {environments: 8, rollout_steps: 256, initial_log_std: -1.5}
  evaluation: {points: 3, episodes: 2}
  tasks:
    weak-ant:
      robot: Ant-v5
      shift:
        gear: {hip_1: x0.33, ankle_1: x0.33}
  methods: [zero-shot, scratch, warm-start, atl]
