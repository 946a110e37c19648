# Your robot, as my_robot.py states it, and a heavier one.
#   carryover check study.yaml    tries its functions
#   carryover run study.yaml      writes results/study/report.html

seeds: 1

transfer:
  source_steps: 100k
  target_steps: 50k
  ppo: {gamma: 0.9}  # for a short task. Remove it for one that needs foresight, such as walking
  evaluation: {points: 10, episodes: 3}
  tasks:
    mine:
      robot: my_robot:MyRobot
      shift: {total_mass: x1.3}
      # With logs of the real robot in place of the shift, the target is fitted to them:
      # logs: [log.csv]
      # fit: {columns: {qpos: [pos1, pos2], action: [command1, command2]}}
      # If my_robot.py has servos and the log has torques, add `actuators: {kind: motor}` to `fit`.
  methods: [zero-shot, scratch, warm-start]
