seeds: 1
transfer:
  source_steps: 128
  target_steps: 64
  ppo: {environments: 4, hidden: [4]}
  evaluation: {points: 1, episodes: 1}
  tasks:
    moon: {robot: HalfCheetah-v5, xml_file: leg.xml, shift: {gravity: -5}}
  methods:
    stay-close: {kind: "stay_close:StayClose"}
meta:
  episodes: 3
  horizon: 4
  train_tasks: 1
  test_tasks: 1
  probe_tasks: 0
  families: [riverswim]
  methods: [low-bias]
