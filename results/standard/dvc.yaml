stages:
  study:
    cmd: carryover run params/standard.yaml
    wdir: ../..
    deps:
    - Snakefile
    - src
    - workflow
    params:
    - params/standard.yaml:
    outs:
    - results/standard/runs:
        persist: true
    - results/standard/tables:
        persist: true
        cache: false
    - results/standard/figures:
        persist: true
        cache: false
    - results/standard/latex:
        persist: true
        cache: false
    - results/standard/report.html:
        persist: true
        cache: false
metrics:
- tables/metrics.json
plots:
- tables/curves.csv:
    template: scatter
    x: steps
    y: return
- tables/regret.csv:
    template: scatter
    x: tasks_seen
    y: transfer_regret
