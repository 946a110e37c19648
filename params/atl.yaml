# Where Adapt-to-Learn helps and where it does not, beside tuned baselines. The last two tasks, with
# `cheetah`, are its positive controls.
seeds: 5
tuned_in:
  - tuning/tune-options.yaml
  - tuning/tune-ppo-cheetah.yaml
  - tuning/tune-ppo-walker-hopper.yaml

transfer:
  source_steps: 300k
  target_steps: 100k
  evaluation: {points: 10, episodes: 2}
  tasks:
    cheetah:
      robot: HalfCheetah-v5
      shift: {}
    heavy-cheetah:
      robot: HalfCheetah-v5
      shift: {total_mass: x1.5}
      methods: &compared [zero-shot, scratch, warm-start, atl, atl-source]
    rewired-cheetah: {methods: *compared}
    fat-cheetah: {methods: *compared}
    icy-cheetah: {methods: *compared}
    crippled-cheetah: {methods: *compared}
    fat-walker: {source_steps: 600k, target_steps: 200k, methods: *compared}
    grippy-hopper: {source_steps: 500k, target_steps: 200k, methods: *compared}
    walker:
      robot: Walker2d-v5
      source: {geom_friction: {foot_geom: 0.9}}
      shift: {}
      source_steps: 600k
      methods: [scratch, atl]
    hopper: {robot: Hopper-v5, shift: {}, source_steps: 500k, methods: [scratch, atl]}
  methods:
    zero-shot:
    scratch:
    warm-start:
    atl:
    atl-source: {kind: atl, start: source}
    kickstarting:
    jump-start:
    residual:
