# A fit that is trusted and one that is not, with episodes that reach their time limit afterwards.
# Then a log without velocities, and policies from elsewhere: one to copy and one to distil.
seeds: [1000]
transfer:
  target_steps: 192
  ppo: {environments: 3, rollout_steps: 64, epochs: 1, hidden: [8]}
  evaluation: {points: 1, episodes: 1, final_episodes: 2}
  tasks:
    short:
      robot: InvertedPendulum-v5
      kwargs: {max_episode_steps: 4}
      shift: {total_mass: x1.5}
      source_policy: "own_code:lean"
      methods: [trusted, doubted]
    logged:
      robot: InvertedPendulum-v5
      kwargs: {max_episode_steps: 4}
      logs: [pole.csv]
      source_policy: pole.onnx
      methods: [from-log]
    imported:
      robot: InvertedPendulum-v5
      shift: {total_mass: x1.5}
      source_policy: pole.onnx
      methods: [distilled]
  methods:
    trusted: {kind: calibrate, start: random, simulator_steps: 6000, probe_steps: 32, rounds: 1, tolerance: 0.1}
    doubted: {kind: calibrate, start: random, simulator_steps: 1000, probe_steps: 16, rounds: 1, tolerance: 1e-12}
    from-log: {kind: calibrate, simulator_steps: 12000, probe_steps: 0, rounds: 1}
    distilled: {kind: warm-start, ppo: {hidden: [4]}}
