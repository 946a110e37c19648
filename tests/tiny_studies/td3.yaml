# Every branch of TD3.
seeds: [1000]
transfer:
  learner: td3
  source_steps: 240
  target_steps: 160
  td3: {hidden: [16], critic_hidden: [16], minibatch: 16, environments: 4, warmup_steps: 40}
  evaluation: {points: 1, episodes: 1, final_episodes: 2}
  tasks:
    pendulum-td3: {robot: Pendulum-v1, target: {kwargs: {g: 5}}}
  methods:
    scratch: {td3: {normalise_observations: false}}
    warm-start: {td3: {updates_per_step: 9}}
    warm-critic: {kind: warm-start, critic: source}
    residual:
    kickstarting:
