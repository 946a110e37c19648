# A fleet of cheetahs that differ in mass, and whose motors are wired either way round.
# The learning rates are the winners of `tune-families`.
seeds: {start: 5, up_to: 40}

transfer:
  source_steps: 1M
  target_steps: 100k
  evaluation: {points: 10, episodes: 3}
  tasks:
    family:
      robot: HalfCheetah-v5
      shift: &family
        total_mass: {uniform: [x0.75, x1.5]}
        gear: {choice: [x1, x-1]}
      evaluation: {episodes: 20}
      methods: &untuned [zero-shot, domain-randomisation, with-history, rma]
      target_steps: 0
    mass:  # the robustness curve
      robot: HalfCheetah-v5
      shift: {total_mass: {sweep: [x0.4, x0.6, x0.75, x0.9, x1.2, x1.5, x2, x2.5, x3]}}
      methods: *untuned
      target_steps: 0
    inside: &member
      robot: HalfCheetah-v5
      shift: {total_mass: x1.3, gear: x-1}
      methods: [zero-shot, domain-randomisation, with-history, rma, warm-start, atl, calibrate, with-prior]
    outside: {<<: *member, shift: {total_mass: x2.5}}
    cheetah: {robot: HalfCheetah-v5, shift: {}, methods: [zero-shot, scratch, warm-start, atl]}  # controls
  methods:
    zero-shot:
    scratch:
    warm-start:
    atl: {start: source}
    domain-randomisation: &randomised
      ranges: *family
      simulator_steps: 1M
      target_steps: 0
      ppo: {learning_rate: 1e-3, initial_log_std: -0.9, critic: privileged}
    with-history: {<<: *randomised, kind: domain-randomisation, history: 4}
    rma: {<<: *randomised, ppo: {learning_rate: 3e-3, initial_log_std: -0.9}}
    calibrate: &calibrated {target_steps: 200, simulator_steps: 300k}
    with-prior: {<<: *calibrated, kind: calibrate, family: *family, earlier_robots: 6}

claims:
  history-helps: {method: with-history, beats: domain-randomisation, metric: final_return, tasks: [family]}
  rma-helps: {method: rma, beats: domain-randomisation, metric: final_return, tasks: [family]}
  fit-wins-outside: {method: calibrate, beats: [rma, with-history], metric: final_return, tasks: [outside]}
  prior-helps: {method: with-prior, beats: calibrate, metric: final_return, tasks: [inside, outside]}
