stages:
  study:
    cmd: carryover run params/paper-walker.yaml
    wdir: ../..
    always_changed: true
    params:
    - params/paper-walker.yaml:
    outs:
    - results/paper-walker/runs:
        persist: true
    - results/paper-walker/tables:
        persist: true
        cache: false
    - results/paper-walker/figures:
        persist: true
        cache: false
    - results/paper-walker/latex:
        persist: true
        cache: false
    - results/paper-walker/report.html:
        persist: true
        cache: false
metrics:
- tables/metrics.json
plots:
- tables/curves.csv:
    template: scatter
    x: steps
    y: return
