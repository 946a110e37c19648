# Plain PPO on the unshifted robots, for comparison with published returns.
seeds: 5

transfer:
  target_steps: 1M
  evaluation: {points: 10, episodes: 5}
  tasks:
    half-cheetah: {robot: HalfCheetah-v5, shift: {}}
    hopper: {robot: Hopper-v5, shift: {}}
    walker: {robot: Walker2d-v5, shift: {}}
  methods: [scratch]
