stages:
  study:
    cmd: carryover run params/binding-bounds.yaml
    wdir: ../..
    deps:
    - Snakefile
    - src
    - workflow
    params:
    - params/binding-bounds.yaml:
    outs:
    - results/binding-bounds/runs:
        persist: true
    - results/binding-bounds/tables:
        persist: true
        cache: false
    - results/binding-bounds/figures:
        persist: true
        cache: false
    - results/binding-bounds/latex:
        persist: true
        cache: false
    - results/binding-bounds/report.html:
        persist: true
        cache: false
metrics:
- tables/metrics.json
plots:
- tables/regret.csv:
    template: scatter
    x: tasks_seen
    y: transfer_regret
