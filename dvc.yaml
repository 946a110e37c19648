stages:
  study:
    cmd: carryover run params/quick.yaml
    deps:
    - Snakefile
    - src
    - workflow
    params:
    - params/quick.yaml:
    outs:
    - results/quick/runs:
        persist: true
    - results/quick/tables:
        persist: true
        cache: false
    - results/quick/figures:
        persist: true
        cache: false
    - results/quick/latex:
        persist: true
        cache: false
    - results/quick/report.html:
        persist: true
        cache: false
metrics:
- results/quick/tables/metrics.json
plots:
- results/quick/tables/curves.csv:
    template: scatter
    x: steps
    y: return
- results/quick/tables/regret.csv:
    template: scatter
    x: tasks_seen
    y: transfer_regret
