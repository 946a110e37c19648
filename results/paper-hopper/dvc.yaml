stages:
  study:
    cmd: carryover run params/paper-hopper.yaml
    wdir: ../..
    always_changed: true
    params:
    - params/paper-hopper.yaml:
    outs:
    - results/paper-hopper/runs:
        persist: true
    - results/paper-hopper/tables:
        persist: true
        cache: false
    - results/paper-hopper/figures:
        persist: true
        cache: false
    - results/paper-hopper/latex:
        persist: true
        cache: false
    - results/paper-hopper/report.html:
        persist: true
        cache: false
metrics:
- tables/metrics.json
plots:
- tables/curves.csv:
    template: scatter
    x: steps
    y: return
