stages:
  quick-other-seeds:
    cmd: carryover run params/more/quick-other-seeds.yaml
    wdir: ../..
    params:
    - params/more/quick-other-seeds.yaml:
    outs:
    - results/quick-other-seeds/runs:
        persist: true
        cache: false
    - results/quick-other-seeds/tables:
        persist: true
        cache: false
    deps:
    - src/carryover/determinism
    - src/carryover/inputs
    - src/carryover/kernels
    - src/carryover/learners
    - src/carryover/matrixrl
    - src/carryover/methods
    - src/carryover/shifts
    - src/carryover/simulation
    - src/carryover/staleness/ledger.json
    - src/carryover/store
    - src/carryover/study
    - src/carryover/transfer
  quick-other-seeds-update:
    desc: Rewrites the deps above, and gathers the runs' provenance for git.
    cmd: carryover update-stage params/more/quick-other-seeds.yaml
    wdir: ../..
    deps:
    - results/quick-other-seeds/runs
    - results/quick-other-seeds/tables
metrics:
- tables/metrics.json
plots:
- tables/curves.csv:
    template: scatter
    x: steps
    y: return
- tables/regret.csv:
    template: scatter
    x: tasks_seen
    y: transfer_regret
