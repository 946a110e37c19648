# Every shift, both simulators, a time limit and a diverged simulation.
seeds: [1000]
transfer:
  target_steps: 192
  ppo: {environments: 2, rollout_steps: 48, epochs: 1, hidden: [8], initial_log_std: 0}
  evaluation: {points: 1, episodes: 1}
  tasks:
    crippled-cheetah: {ppo: {environments: 48, rollout_steps: 12}, target_steps: 1200}
    icy-cheetah:
    tall-cheetah:
    fat-walker:
    grippy-hopper:
    late: {robot: Hopper-v5, shift: {action_delay: 2, observation_noise: 0.01, mass: {torso: x1.5}}}
    diverging: {robot: Hopper-v5, shift: {gear: x1e12}}
    pendulum: {robot: InvertedPendulum-v5, shift: {length: {pole: x1.5}}}
  methods: [scratch]
