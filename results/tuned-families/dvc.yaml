stages:
  tuned-families:
    cmd: carryover run params/tuned-families.yaml
    wdir: ../..
    params:
    - params/tuned-families.yaml:
    outs:
    - results/tuned-families/runs:
        persist: true
        cache: false
    - results/tuned-families/tables:
        persist: true
        cache: false
    deps:
    - src/carryover/determinism
    - src/carryover/inputs
    - src/carryover/matrixrl
    - src/carryover/staleness/ledger.json
    - src/carryover/study
  tuned-families-update:
    desc: Rewrites the deps above, and gathers the runs' provenance for git.
    cmd: carryover update-stage params/tuned-families.yaml
    wdir: ../..
    deps:
    - results/tuned-families/runs
    - results/tuned-families/tables
metrics:
- tables/metrics.json
plots:
- tables/regret.csv:
    template: scatter
    x: tasks_seen
    y: transfer_regret
