# Which transfer method should you use? Each is compared with fine-tuning (`warm-start`), on the four
# tasks of the Adapt-to-Learn paper and on a cheetah with two motors reversed.
#
# The methods that learn by PPO on the target alone are tuned on each task. Four of them have their
# settings from the study `atl`, and reuse its runs. The other methods take far longer, and keep
# their defaults. The three that learn by SAC take longest, and run on one task. `rma` needs a known
# range of robots: see `fleet`.
seeds: {start: 5, up_to: 40}
tuning: {seeds: 2}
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
        <<: &others
          zero-shot:
          kickstarting:
          jump-start:
          residual:
          calibrate:
          darc:
          domain-randomisation:
    fat-cheetah:
      methods:
        scratch: {ppo: {learning_rate: 1e-2, initial_log_std: -0.9}}
        warm-start: {ppo: {learning_rate: 3e-3, initial_log_std: -0.9}}
        atl: {ppo: {learning_rate: 1e-2, initial_log_std: -1.4}}
        atl-source: {ppo: {learning_rate: 3e-3, initial_log_std: -0.9}}
        <<: *others
    crippled-cheetah:
      methods:
        scratch: {ppo: {learning_rate: 3e-3, initial_log_std: -0.4}}
        warm-start: {ppo: {learning_rate: 1e-2, initial_log_std: 0.1}}
        atl: {ppo: {learning_rate: 1e-2, initial_log_std: -0.4}}
        atl-source: {ppo: {learning_rate: 1e-2, initial_log_std: -0.4}}
        <<: *others
    fat-walker:
      source_steps: 600k
      methods:
        scratch: {ppo: {learning_rate: 3e-3, initial_log_std: -0.4}}
        warm-start: {ppo: {learning_rate: 1e-3, initial_log_std: -1.4}}
        atl: {ppo: {learning_rate: 1e-2, initial_log_std: 0.1}}
        atl-source: {ppo: {learning_rate: 3e-3, initial_log_std: -0.9}}
        <<: *others
    grippy-hopper:
      source_steps: 500k
      methods:
        scratch: {ppo: {learning_rate: 1e-3, initial_log_std: -0.4}}
        warm-start: {ppo: {learning_rate: 3e-4, initial_log_std: -0.4}}
        atl: {ppo: {learning_rate: 1e-2, initial_log_std: -1.4}}
        atl-source: {ppo: {learning_rate: 1e-3, initial_log_std: -0.4}}
        <<: *others
    fat-cheetah-sac: {kind: fat-cheetah, learner: sac, methods: [sac-scratch, sac-tune, par]}
  methods:
    zero-shot:
    scratch:
    warm-start:
    atl:
    atl-source: {kind: atl, start: source}
    kickstarting: &guided
      ppo:
        learning_rate: {tune: [1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: {tune: [-2.4, -1.9, -1.4, -0.9, -0.4, 0.1]}
    jump-start: *guided
    residual:
      ppo:
        learning_rate: {tune: [3e-4, 1e-3, 3e-3, 1e-2, 3e-2]}
        initial_log_std: {tune: [-1.9, -1.4, -0.9, -0.4, 0.1]}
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
