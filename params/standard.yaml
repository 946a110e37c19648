# Which transfer method should you use? Each is compared with fine-tuning (`warm-start`), on the four
# tasks of the Adapt-to-Learn paper and on a cheetah with two motors reversed.
#
# The methods that learn by PPO on the target alone are tuned on each task. Four have their settings
# from the study `atl`, and reuse its runs. Three have them from `tune-standard` and
# `tune-standard-rates`. The other methods take far longer, and keep PPO's defaults.
#
# SAC takes longest, so its three methods run on one task, with fewer steps. `rma` needs a known
# range of robots: see `fleet`.
seeds: {start: 5, up_to: 40}
baseline: warm-start

transfer:
  source_steps: 300k
  target_steps: 100k
  evaluation: {points: 10, episodes: 2}
  tasks:
    rewired-cheetah:
      methods:
        scratch: {ppo: {learning_rate: 1e-2, initial_log_std: -1.4}}
        warm-start: {ppo: {learning_rate: 3e-3, initial_log_std: -0.9}}
        atl: {ppo: {learning_rate: 3e-3, initial_log_std: -1.4}}
        atl-source: {ppo: {learning_rate: 1e-3, initial_log_std: -0.9}}
        kickstarting: {ppo: {learning_rate: 1e-2, initial_log_std: -1.4}}
        jump-start: {ppo: {learning_rate: 1e-2, initial_log_std: -2.4}}
        residual: {ppo: {learning_rate: 1e-2, initial_log_std: -1.4}}
        <<: &others
          zero-shot:
          calibrate:
          darc:
          domain-randomisation:
    fat-cheetah:
      methods:
        scratch: {ppo: {learning_rate: 1e-2, initial_log_std: -0.9}}
        warm-start: {ppo: {learning_rate: 3e-3, initial_log_std: -0.9}}
        atl: {ppo: {learning_rate: 1e-2, initial_log_std: -1.4}}
        atl-source: {ppo: {learning_rate: 3e-3, initial_log_std: -0.9}}
        kickstarting: {ppo: {learning_rate: 1e-2, initial_log_std: -0.4}}
        jump-start: {ppo: {learning_rate: 1e-2, initial_log_std: -0.9}}
        residual: {ppo: {learning_rate: 1e-2, initial_log_std: -0.9}}
        <<: *others
    crippled-cheetah:
      methods:
        scratch: {ppo: {learning_rate: 3e-3, initial_log_std: -0.4}}
        warm-start: {ppo: {learning_rate: 1e-2, initial_log_std: 0.1}}
        atl: {ppo: {learning_rate: 1e-2, initial_log_std: -0.4}}
        atl-source: {ppo: {learning_rate: 1e-2, initial_log_std: -0.4}}
        kickstarting: {ppo: {learning_rate: 3e-3, initial_log_std: 0.1}}
        jump-start: {ppo: {learning_rate: 1e-2, initial_log_std: -0.4}}
        residual: {ppo: {learning_rate: 1e-2, initial_log_std: -0.4}}
        <<: *others
    fat-walker:
      source_steps: 600k
      methods:
        scratch: {ppo: {learning_rate: 3e-3, initial_log_std: -0.4}}
        warm-start: {ppo: {learning_rate: 1e-3, initial_log_std: -1.4}}
        atl: {ppo: {learning_rate: 1e-2, initial_log_std: 0.1}}
        atl-source: {ppo: {learning_rate: 3e-3, initial_log_std: -0.9}}
        kickstarting: {ppo: {learning_rate: 1e-2, initial_log_std: -0.4}}
        jump-start: {ppo: {learning_rate: 1e-2, initial_log_std: -0.4}}
        residual: {ppo: {learning_rate: 1e-2, initial_log_std: 0.1}}
        <<: *others
    grippy-hopper:
      source_steps: 500k
      methods:
        scratch: {ppo: {learning_rate: 1e-3, initial_log_std: -0.4}}
        warm-start: {ppo: {learning_rate: 3e-4, initial_log_std: -0.4}}
        atl: {ppo: {learning_rate: 1e-2, initial_log_std: -1.4}}
        atl-source: {ppo: {learning_rate: 1e-3, initial_log_std: -0.4}}
        kickstarting: {ppo: {learning_rate: 3e-3, initial_log_std: -0.9}}
        jump-start: {ppo: {learning_rate: 3e-3, initial_log_std: -0.4}}
        residual: {ppo: {learning_rate: 3e-4, initial_log_std: -1.9}}
        <<: *others
    fat-cheetah-sac:
      kind: fat-cheetah
      learner: sac
      source_steps: 100k
      target_steps: 50k
      methods: [sac-scratch, sac-tune, par]
  methods:
    zero-shot:
    scratch:
    warm-start:
    atl:
    atl-source: {kind: atl, start: source}
    kickstarting:
    jump-start:
    residual:
    calibrate: {simulator_steps: 500k}
    darc: {learner: ppo, simulator_steps: 500k}
    domain-randomisation: {simulator_steps: 500k}
    sac-scratch: {kind: scratch}
    sac-tune:
    par: {simulator_steps: 100k}

claims:
  zero-shot-faster: {method: zero-shot, beats: warm-start, metric: area}
  scratch-faster: {method: scratch, beats: warm-start, metric: area}
  atl-faster: {method: atl, beats: warm-start, metric: area}
  atl-source-faster: {method: atl-source, beats: warm-start, metric: area}
  kickstarting-faster: {method: kickstarting, beats: warm-start, metric: area}
  jump-start-faster: {method: jump-start, beats: warm-start, metric: area}
  residual-faster: {method: residual, beats: warm-start, metric: area}
  calibrate-faster: {method: calibrate, beats: warm-start, metric: area}
  darc-faster: {method: darc, beats: warm-start, metric: area}
  domain-randomisation-faster: {method: domain-randomisation, beats: warm-start, metric: area}
  sac-tune-faster: {method: sac-tune, beats: sac-scratch, metric: area}
  par-faster: {method: par, beats: sac-scratch, metric: area}
