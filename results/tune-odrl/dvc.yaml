stages:
  study:
    cmd: carryover run params/tune-odrl.yaml
    wdir: ../..
    deps:
    - Snakefile
    - src
    - workflow
    params:
    - params/tune-odrl.yaml:
    outs:
    - results/tune-odrl/runs:
        persist: true
    - results/tune-odrl/tables:
        persist: true
        cache: false
    - results/tune-odrl/figures:
        persist: true
        cache: false
    - results/tune-odrl/latex:
        persist: true
        cache: false
    - results/tune-odrl/report.html:
        persist: true
        cache: false
metrics:
- tables/metrics.json
plots:
- tables/curves.csv:
    template: scatter
    x: steps
    y: return
