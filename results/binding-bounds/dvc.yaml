stages:
  binding-bounds:
    cmd: carryover run params/binding-bounds.yaml
    wdir: ../..
    params:
    - params/binding-bounds.yaml:
    outs:
    - results/binding-bounds/runs:
        persist: true
        cache: false
    - results/binding-bounds/tables:
        persist: true
        cache: false
    deps:
    - src/carryover/determinism
    - src/carryover/inputs
    - src/carryover/matrixrl
    - src/carryover/staleness/ledger.json
    - src/carryover/study
  binding-bounds-update:
    desc: Rewrites the deps above, and gathers the runs' provenance for git.
    cmd: carryover update-stage params/binding-bounds.yaml
    wdir: ../..
    deps:
    - results/binding-bounds/runs
    - results/binding-bounds/tables
metrics:
- tables/metrics.json
plots:
- tables/regret.csv:
    template: scatter
    x: tasks_seen
    y: transfer_regret
