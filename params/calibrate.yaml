# Can `calibrate` do with 2,000 target steps, or with a log alone, what `scratch` does with a million?
#
# The log holds 2,000 steps of a source policy on `fat-cheetah`. `carryover record` wrote it.
seeds: 5

transfer:
  source_steps: 1M
  target_steps: 1M
  evaluation: {points: 10, episodes: 3}
  tasks:
    tall-cheetah: &probed {methods: [zero-shot, scratch, calibrate]}
    laggy-cheetah: *probed
    noisy-cheetah: *probed
    fat-cheetah: {logs: [fat-cheetah-log.csv], methods: [zero-shot, scratch, from-log]}
  methods:
    zero-shot:
    scratch:
    calibrate: {target_steps: 2k}
    from-log: {kind: calibrate, target_steps: 2k, probe_steps: 0}
