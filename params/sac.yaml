# Plain SAC with its defaults on the three robots, for 100k steps.
seeds: 5

transfer:
  learner: sac
  target_steps: 100k
  evaluation: {points: 10, episodes: 3}
  tasks:
    cheetah: {robot: HalfCheetah-v5, shift: {}}
    hopper: {robot: Hopper-v5, shift: {}}
    walker: {robot: Walker2d-v5, shift: {}}
  methods: [scratch]
