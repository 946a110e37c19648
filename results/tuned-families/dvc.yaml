stages:
  study:
    cmd: carryover run params/tuned-families.yaml
    wdir: ../..
    always_changed: true
    params:
    - params/tuned-families.yaml:
    outs:
    - results/tuned-families/runs:
        persist: true
    - results/tuned-families/tables:
        persist: true
        cache: false
    - results/tuned-families/figures:
        persist: true
        cache: false
    - results/tuned-families/latex:
        persist: true
        cache: false
    - results/tuned-families/report.html:
        persist: true
        cache: false
metrics:
- tables/metrics.json
plots:
- tables/regret.csv:
    template: scatter
    x: tasks_seen
    y: transfer_regret
