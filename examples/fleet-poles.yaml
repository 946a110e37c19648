# A single and a double pole on a cart, whose motor is wired either way round.
seeds: 5

transfer:
  target_steps: 0
  tasks:
    pole:
      robot: InvertedPendulum-v5
      shift: &family {gear: {choice: [x1, x-1]}}
    double-pole: {robot: InvertedDoublePendulum-v5, shift: *family}
  methods:
    domain-randomisation: &randomised {ranges: *family, simulator_steps: 400k}
    with-history: {<<: *randomised, kind: domain-randomisation, history: 4}
    rma: *randomised

claims:
  history-helps: {method: with-history, beats: domain-randomisation, metric: final_return}
  rma-helps: {method: rma, beats: domain-randomisation, metric: final_return}
