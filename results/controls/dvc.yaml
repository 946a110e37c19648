stages:
  study:
    cmd: carryover run params/controls.yaml
    wdir: ../..
    always_changed: true
    params:
    - params/controls.yaml:
    outs:
    - results/controls/runs:
        persist: true
    - results/controls/tables:
        persist: true
        cache: false
    - results/controls/figures:
        persist: true
        cache: false
    - results/controls/latex:
        persist: true
        cache: false
    - results/controls/report.html:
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
