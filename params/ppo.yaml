# Plain PPO on the unshifted robots, for comparison with published returns.
# These runs have the keys of 1M-step source policies, so other studies reuse them.
seeds: 5

transfer:
  target_steps: 1M
  evaluation: {points: 4, episodes: 5}
  tasks:
    half-cheetah: {robot: HalfCheetah-v5, shift: {}}
    hopper: {robot: Hopper-v5, shift: {}}
    walker: {robot: Walker2d-v5, shift: {}}
  methods: [scratch]
