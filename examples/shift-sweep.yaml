# Where Adapt-to-Learn stops helping: the cheetah, from no shift to that of the paper's Table I.
# See figures/shift-sweep.pdf.
seeds: 5

transfer:
  source_steps: 1M
  target_steps: 200k
  evaluation: {points: 10, episodes: 3}
  tasks:
    shift-0: {robot: HalfCheetah-v5, shift: {}}
    shift-0.2: {robot: HalfCheetah-v5, shift: {gravity: -10.848, total_mass: 18.2, damping: {bfoot: 2.7}}}
    shift-0.4: {robot: HalfCheetah-v5, shift: {gravity: -11.886, total_mass: 22.4, damping: {bfoot: 2.4}}}
    shift-0.6: {robot: HalfCheetah-v5, shift: {gravity: -12.924, total_mass: 26.6, damping: {bfoot: 2.1}}}
    shift-0.8: {robot: HalfCheetah-v5, shift: {gravity: -13.962, total_mass: 30.8, damping: {bfoot: 1.8}}}
    shift-1: {kind: fat-cheetah}
  methods: [scratch, warm-start, atl]
