# Unitree's Go1 with a payload and a weak knee. Ant-v5 supplies the reward and the observations.
# First clone https://github.com/google-deepmind/mujoco_menagerie into this folder.
# These budgets take about a minute. Raise them to a million steps or more to train a gait.
seeds: 1
transfer:
  source_steps: 20k
  target_steps: 6k
  ppo: {environments: 8, rollout_steps: 128, initial_log_std: -2}
  evaluation: {points: 2, episodes: 2}
  tasks:
    loaded-go1:
      robot: Ant-v5
      xml_file: mujoco_menagerie/unitree_go1/scene.xml
      kwargs:
        frame_skip: 25
        healthy_z_range: [0.195, 0.75]
        ctrl_cost_weight: 0.01
        include_cfrc_ext_in_observation: false
        max_episode_steps: 200
      shift:
        mass: {trunk: 8.2}              # a payload of 3 kg
        gear: {FR_calf_joint: x0.5}     # one knee at half its torque
  methods: [zero-shot, scratch, warm-start]
