stages:
  ablation:
    cmd: carryover run params/ablation.yaml
    wdir: ../..
    params:
    - params/ablation.yaml:
    outs:
    - results/ablation/runs:
        persist: true
        cache: false
    - results/ablation/tables:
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
  ablation-update:
    desc: Rewrites the deps above, and gathers the runs' provenance for git.
    cmd: carryover update-stage params/ablation.yaml
    wdir: ../..
    deps:
    - results/ablation/runs
    - results/ablation/tables
metrics:
- tables/metrics.json
plots:
- tables/curves.csv:
    template: scatter
    x: steps
    y: return
