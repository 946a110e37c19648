stages:
  calibrate:
    cmd: carryover run params/calibrate.yaml
    wdir: ../..
    params:
    - params/calibrate.yaml:
    outs:
    - results/calibrate/runs:
        persist: true
        cache: false
    - results/calibrate/tables:
        persist: true
        cache: false
    deps:
    - params/fat-cheetah-log.csv
    - src/carryover/determinism
    - src/carryover/fitting
    - src/carryover/inputs
    - src/carryover/kernels
    - src/carryover/learners
    - src/carryover/methods
    - src/carryover/shifts
    - src/carryover/simulation
    - src/carryover/staleness/ledger.json
    - src/carryover/store
    - src/carryover/study
    - src/carryover/transfer
  calibrate-update:
    desc: Rewrites the deps above, and gathers the runs' provenance for git.
    cmd: carryover update-stage params/calibrate.yaml
    wdir: ../..
    deps:
    - results/calibrate/runs
    - results/calibrate/tables
metrics:
- tables/metrics.json
plots:
- tables/curves.csv:
    template: scatter
    x: steps
    y: return
