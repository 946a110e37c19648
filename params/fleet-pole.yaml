# A cart and pole whose motor is wired either way round. No policy without a memory suits both.
seeds: 5

transfer:
  source_steps: 50k
  target_steps: 0
  tasks:
    either-way:
      robot: InvertedPendulum-v5
      shift: &family {gear: {choice: [x1, x-1]}}
  methods:
    zero-shot:
    domain-randomisation: &randomised {ranges: *family, simulator_steps: 400k}
    with-history: {<<: *randomised, kind: domain-randomisation, history: 4}
    rma: *randomised

claims:
  history-helps: {method: with-history, beats: domain-randomisation, metric: final_return}
  rma-helps: {method: rma, beats: domain-randomisation, metric: final_return}
