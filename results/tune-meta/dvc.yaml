stages:
  study:
    cmd: carryover run params/tune-meta.yaml
    wdir: ../..
    deps:
    - Snakefile
    - src
    - workflow
    params:
    - params/tune-meta.yaml:
    outs:
    - results/tune-meta/runs:
        persist: true
    - results/tune-meta/tables:
        persist: true
        cache: false
    - results/tune-meta/figures:
        persist: true
        cache: false
    - results/tune-meta/latex:
        persist: true
        cache: false
    - results/tune-meta/report.html:
        persist: true
        cache: false
metrics:
- tables/metrics.json
plots:
- tables/regret.csv:
    template: scatter
    x: tasks_seen
    y: transfer_regret
