# Every shift, every simulator, a time limit and a diverged simulation.
seeds: [1000]
transfer:
  target_steps: 192
  ppo: {environments: 2, rollout_steps: 48, epochs: 1, hidden: [8], initial_log_std: 0}
  evaluation: {points: 1, episodes: 1, final_episodes: 2}
  tasks:
    crippled-cheetah: {ppo: {environments: 48, rollout_steps: 12}, target_steps: 1200}
    icy-cheetah:
    tall-cheetah:
    fat-walker:
    grippy-hopper:
    late: {robot: Hopper-v5, shift: {action_delay: 2, observation_noise: 0.01, mass: {torso: x1.5}}}
    diverging: {robot: Hopper-v5, shift: {gear: x1e12}}
    pendulum: {robot: InvertedPendulum-v5, shift: {length: {pole: x1.5}}}
    batched-ant: {robot: Ant-v5, shift: {gravity: x0.05}, ppo: {initial_log_std: 1}}
    ant: {robot: Ant-v5, shift: {gear: {hip_1: x0.3}, length: {aux_1: x1.2}}, kwargs: {healthy_z_range: [0.45, 1]}}
    joints: {robot: Walker2d-v5, shift: {joint_range: {foot_joint: x0.2}, armature: x2, stiffness: {leg_joint: 5}, friction_loss: {thigh_joint: 1}, radius: {foot: x0.8}}}
    placed: {kind: odrl-halfcheetah-morph-thigh-easy}
    servo: {robot: HalfCheetah-v5, xml_file: servo.xml, shift: {length: {leg: x1.3}, gear: x0.5, contact_friction: x0.3}}
    moon: {robot: Pendulum-v1, target: {kwargs: {g: 1.6}}, target_steps: 420}
  methods: [scratch]
