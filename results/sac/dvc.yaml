stages:
  sac:
    cmd: carryover run params/sac.yaml
    wdir: ../..
    params:
    - params/sac.yaml:
    outs:
    - results/sac/runs:
        persist: true
        cache: false
    - results/sac/tables:
        persist: true
        cache: false
    deps:
    - src/carryover/determinism
    - src/carryover/inputs
    - src/carryover/kernels
    - src/carryover/learners
    - src/carryover/methods
    - src/carryover/simulation
    - src/carryover/staleness/ledger.json
    - src/carryover/store
    - src/carryover/study
    - src/carryover/transfer
  sac-update:
    desc: Rewrites the deps above, and gathers the runs' provenance for git.
    cmd: carryover update-stage params/sac.yaml
    wdir: ../..
    deps:
    - results/sac/runs
    - results/sac/tables
metrics:
- tables/metrics.json
plots:
- tables/curves.csv:
    template: scatter
    x: steps
    y: return
