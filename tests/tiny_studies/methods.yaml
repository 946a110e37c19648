# Every branch of PPO and of each transfer method. `make revisions` compares their digests.
seeds: [1000]
transfer:
  source_steps: 1024
  target_steps: 640
  ppo: {environments: 4, rollout_steps: 32, minibatch: 48, epochs: 3, hidden: [16, 16], learning_rate: 0.01, initial_log_std: -0.5}
  evaluation: {points: 2, episodes: 2, final_episodes: 3}
  tasks:
    hopper: {robot: Hopper-v5, shift: {total_mass: x1.3, gear: {leg_joint: x0.7}}}
  methods:
    zero-shot:
    scratch: {ppo: {anneal: false, max_grad_norm: 100}}
    warm-start: {noise: reset, critic: reset}
    warm-start-whole: {kind: warm-start, noise: source, critic: source}
    scratch-again: {kind: scratch, seed_offset: 5}
    atl: {beta: 0.2, beta_rate: 0.5}
    atl-source: {kind: atl, beta: 0.7, beta_rate: 4, start: source, source_action: sampled}
    atl-printed: {sigma: 1, normaliser: rms, start: source}
    atl-prose: {kind: atl-printed, intrinsic: consistent, mix: consistent, gradient: consistent}
    atl-algorithm: {kind: atl-printed, source_action: deterministic, intrinsic: algorithm-1, normaliser: z-score, beta_rate: 0}
    residual: {critic_warmup: 0.3}
    kickstarting: {weight: 0.1, until: 0.7}
    jump-start: {guide_steps: 8, until: 0.7}
    darc: {learner: ppo, simulator_steps: 640, warmup: 0.3}
    domain-randomisation: {simulator_steps: 384}
    calibrate: {simulator_steps: 600, probe_steps: 16, rounds: 2, tolerance: 10}
    calibrate-refit: {kind: calibrate, simulator_steps: 9000, probe_steps: 24, rounds: 1, tolerance: 1e-4, start: random}
