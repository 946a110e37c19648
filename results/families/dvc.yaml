stages:
  study:
    cmd: carryover run params/families.yaml
    wdir: ../..
    deps:
    - Snakefile
    - src
    - workflow
    params:
    - params/families.yaml:
    outs:
    - results/families/runs:
        persist: true
    - results/families/tables:
        persist: true
        cache: false
    - results/families/figures:
        persist: true
        cache: false
    - results/families/latex:
        persist: true
        cache: false
    - results/families/report.html:
        persist: true
        cache: false
metrics:
- tables/metrics.json
plots:
- tables/regret.csv:
    template: scatter
    x: tasks_seen
    y: transfer_regret
