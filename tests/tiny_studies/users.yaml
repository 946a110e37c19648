# What only a user's method, source policy or robot reaches.
seeds: [1000]
transfer:
  target_steps: 160
  ppo: {environments: 2, rollout_steps: 24, epochs: 2, hidden: [8]}
  evaluation: {points: 2, episodes: 1, final_episodes: 2}
  tasks:
    stick: {robot: InvertedPendulum-v5, shift: {total_mass: x2}, source_policy: "own_code:lean"}
    windy: {robot: "own_code:Windy-v0", target: {kwargs: {g: 5}}, source_policy: "own_code:lean", methods: [residual]}
  methods:
    own: {kind: "own_code:Own"}
    decayed: {kind: "own_code:Decayed"}
    decayed-sac: {kind: "own_code:Decayed", learner: sac, sac: {hidden: [8], critic_hidden: [8], minibatch: 8}}
    decayed-td3: {kind: "own_code:Decayed", learner: td3, td3: {hidden: [8], critic_hidden: [8], minibatch: 8}}
    atl: {beta: 0.2, beta_rate: 0.5}
    script: {kind: "own_code:Script"}
    residual:
    kickstarting: {weight: 0.01, until: 0.5}
    domain-randomisation: {simulator_steps: 96}
