stages:
  study:
    cmd: carryover run params/calibrate.yaml
    wdir: ../..
    always_changed: true
    params:
    - params/calibrate.yaml:
    outs:
    - results/calibrate/runs:
        persist: true
    - results/calibrate/tables:
        persist: true
        cache: false
    - results/calibrate/figures:
        persist: true
        cache: false
    - results/calibrate/latex:
        persist: true
        cache: false
    - results/calibrate/report.html:
        persist: true
        cache: false
metrics:
- tables/metrics.json
plots:
- tables/curves.csv:
    template: scatter
    x: steps
    y: return
