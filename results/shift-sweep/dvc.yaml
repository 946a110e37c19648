stages:
  study:
    cmd: carryover run params/shift-sweep.yaml
    wdir: ../..
    deps:
    - Snakefile
    - src
    - workflow
    params:
    - params/shift-sweep.yaml:
    outs:
    - results/shift-sweep/runs:
        persist: true
    - results/shift-sweep/tables:
        persist: true
        cache: false
    - results/shift-sweep/figures:
        persist: true
        cache: false
    - results/shift-sweep/latex:
        persist: true
        cache: false
    - results/shift-sweep/report.html:
        persist: true
        cache: false
metrics:
- tables/metrics.json
plots:
- tables/curves.csv:
    template: scatter
    x: steps
    y: return
