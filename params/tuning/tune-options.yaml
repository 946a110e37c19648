# The search for five methods' own settings: four for each, under a mild shift and a large one.
# `scratch` has none. params/tuning/tune-ppo-*.yaml then tune PPO for all six.
seeds: [1000, 1001]

transfer:
  source_steps: 300k
  target_steps: 100k
  evaluation: {points: 10, episodes: 2}
  tasks:
    heavy-cheetah: {robot: HalfCheetah-v5, shift: {total_mass: x1.5}}
    fat-cheetah:
    # Its control: at full speed, a robot that is handed over too early flips.
    cheetah: {robot: HalfCheetah-v5, shift: {}, methods: [jump-start]}
  methods:
    atl:
      beta: {sweep: [0.03, 0.1]}
      beta_rate: {sweep: [0.25, 0.5]}
      ppo: &ppo {learning_rate: 3e-3, initial_log_std: -0.9}
    warm-start:
      noise: {sweep: [source, reset]}
      critic: {sweep: [source, reset]}
      ppo: *ppo
    kickstarting:
      weight: {sweep: [0.1, 1]}
      until: {sweep: [0.1, 0.3]}
      ppo: *ppo
    jump-start:
      guide_steps: {sweep: [300, 1000]}
      until: {sweep: [0.15, 0.3]}
      ppo: *ppo
    residual:
      critic_warmup: {sweep: [0, 0.05, 0.1, 0.2]}
      ppo: *ppo
