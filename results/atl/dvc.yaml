stages:
  atl:
    cmd: carryover run params/atl.yaml
    wdir: ../..
    params:
    - params/atl.yaml:
    outs:
    - results/atl/runs:
        persist: true
        cache: false
    - results/atl/tables:
        persist: true
        cache: false
    deps:
    - src/carryover/determinism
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
  atl-update:
    desc: Rewrites the deps above, and gathers the runs' provenance for git.
    cmd: carryover update-stage params/atl.yaml
    wdir: ../..
    deps:
    - results/atl/runs
    - results/atl/tables
metrics:
- tables/metrics.json
plots:
- tables/curves.csv:
    template: scatter
    x: steps
    y: return
