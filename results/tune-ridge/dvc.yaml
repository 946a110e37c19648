stages:
  study:
    cmd: carryover run params/tune-ridge.yaml
    wdir: ../..
    deps:
    - Snakefile
    - src
    - workflow
    params:
    - params/tune-ridge.yaml:
    outs:
    - results/tune-ridge/runs:
        persist: true
    - results/tune-ridge/tables:
        persist: true
        cache: false
    - results/tune-ridge/figures:
        persist: true
        cache: false
    - results/tune-ridge/latex:
        persist: true
        cache: false
    - results/tune-ridge/report.html:
        persist: true
        cache: false
metrics:
- tables/metrics.json
plots:
- tables/regret.csv:
    template: scatter
    x: tasks_seen
    y: transfer_regret
