stages:
  study:
    cmd: carryover run params/tune-atl-baselines.yaml
    wdir: ../..
    deps:
    - Snakefile
    - src
    - workflow
    params:
    - params/tune-atl-baselines.yaml:
    outs:
    - results/tune-atl-baselines/runs:
        persist: true
    - results/tune-atl-baselines/tables:
        persist: true
        cache: false
    - results/tune-atl-baselines/figures:
        persist: true
        cache: false
    - results/tune-atl-baselines/latex:
        persist: true
        cache: false
    - results/tune-atl-baselines/report.html:
        persist: true
        cache: false
metrics:
- tables/metrics.json
plots:
- tables/curves.csv:
    template: scatter
    x: steps
    y: return
