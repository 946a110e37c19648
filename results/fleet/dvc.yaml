stages:
  fleet:
    cmd: carryover run params/fleet.yaml
    wdir: ../..
    params:
    - params/fleet.yaml:
    outs:
    - results/fleet/runs:
        persist: true
        cache: false
    - results/fleet/tables:
        persist: true
        cache: false
    deps:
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
  fleet-update:
    desc: Rewrites the deps above, and gathers the runs' provenance for git.
    cmd: carryover update-stage params/fleet.yaml
    wdir: ../..
    deps:
    - results/fleet/runs
    - results/fleet/tables
metrics:
- tables/metrics.json
plots:
- tables/curves.csv:
    template: scatter
    x: steps
    y: return
