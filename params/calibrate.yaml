# Can `calibrate`, on at most 2,000 target steps or on a log alone, do what a million steps do from scratch?
#
# The log is what this command writes after `carryover run controls`:
#   carryover record results/controls/runs/HalfCheetah-v5/source/seed0-* --task fat-cheetah --steps 2000 --output fat-cheetah-log.csv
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
