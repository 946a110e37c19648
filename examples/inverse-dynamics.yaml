# A method with a torch network of its own. This study runs the code in inverse_dynamics.py.
seeds: 2
transfer:
  source_steps: 200k
  target_steps: 20k
  evaluation: {points: 4, episodes: 2}
  tasks:
    heavy: {robot: HalfCheetah-v5, shift: {total_mass: x1.5}}
  methods:
    zero-shot:
    scratch:
    inverse: {kind: "inverse_dynamics:InverseDynamics"}
