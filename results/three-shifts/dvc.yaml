stages:
  three-shifts:
    cmd: carryover run examples/three-shifts.yaml
    wdir: ../..
    params:
    - examples/three-shifts.yaml:
    outs:
    - results/three-shifts/runs:
        persist: true
        cache: false
    - results/three-shifts/tables:
        persist: true
        cache: false
    deps:
    - examples/ewc.py
    - examples/l2_to_source.py
    - examples/shrink_and_perturb.py
    - src/carryover/determinism
    - src/carryover/exchange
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
  three-shifts-update:
    desc: Rewrites the deps above, and gathers the runs' provenance for git.
    cmd: carryover update-stage examples/three-shifts.yaml
    wdir: ../..
    deps:
    - results/three-shifts/runs
    - results/three-shifts/tables
metrics:
- tables/metrics.json
plots:
- tables/curves.csv:
    template: scatter
    x: steps
    y: return
