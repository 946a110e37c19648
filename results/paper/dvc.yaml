stages:
  paper:
    cmd: carryover run params/paper.yaml
    wdir: ../..
    params:
    - params/paper.yaml:
    outs:
    - results/paper/runs:
        persist: true
        cache: false
    - results/paper/tables:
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
  paper-update:
    desc: Rewrites the deps above, and gathers the runs' provenance for git.
    cmd: carryover update-stage params/paper.yaml
    wdir: ../..
    deps:
    - results/paper/runs
    - results/paper/tables
metrics:
- tables/metrics.json
plots:
- tables/curves.csv:
    template: scatter
    x: steps
    y: return
