stages:
  controls:
    cmd: carryover run params/controls.yaml
    wdir: ../..
    params:
    - params/controls.yaml:
    outs:
    - results/controls/runs:
        persist: true
        cache: false
    - results/controls/tables:
        persist: true
        cache: false
    deps:
    - params/two-motors.xml
    - src/carryover/determinism
    - src/carryover/fitting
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
  controls-update:
    desc: Rewrites the deps above, and gathers the runs' provenance for git.
    cmd: carryover update-stage params/controls.yaml
    wdir: ../..
    deps:
    - results/controls/runs
    - results/controls/tables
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
