stages:
  quick:
    cmd: carryover run params/quick.yaml
    params:
    - params/quick.yaml:
    outs:
    - results/quick/runs:
        persist: true
        cache: true
    - results/quick/tables:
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
  quick-update:
    desc: Rewrites the deps above, and gathers the runs' provenance for git.
    cmd: carryover update-stage params/quick.yaml
    deps:
    - results/quick/runs
    - results/quick/tables
metrics:
- results/quick/tables/metrics.json
plots:
- results/quick/tables/curves.csv:
    template: scatter
    x: steps
    y: return
- results/quick/tables/regret.csv:
    template: scatter
    x: tasks_seen
    y: transfer_regret
