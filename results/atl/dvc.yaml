stages:
  study:
    cmd: carryover run params/atl.yaml
    wdir: ../..
    always_changed: true
    params:
    - params/atl.yaml:
    outs:
    - results/atl/runs:
        persist: true
    - results/atl/tables:
        persist: true
        cache: false
    - results/atl/figures:
        persist: true
        cache: false
    - results/atl/latex:
        persist: true
        cache: false
    - results/atl/report.html:
        persist: true
        cache: false
metrics:
- tables/metrics.json
plots:
- tables/curves.csv:
    template: scatter
    x: steps
    y: return
