stages:
  study:
    cmd: carryover run params/odrl-slice.yaml
    wdir: ../..
    deps:
    - Snakefile
    - src
    - workflow
    params:
    - params/odrl-slice.yaml:
    outs:
    - results/odrl-slice/runs:
        persist: true
    - results/odrl-slice/tables:
        persist: true
        cache: false
    - results/odrl-slice/figures:
        persist: true
        cache: false
    - results/odrl-slice/latex:
        persist: true
        cache: false
    - results/odrl-slice/report.html:
        persist: true
        cache: false
metrics:
- tables/metrics.json
plots:
- tables/curves.csv:
    template: scatter
    x: steps
    y: return
