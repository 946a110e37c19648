stages:
  study:
    cmd: carryover run params/sac.yaml
    wdir: ../..
    deps:
    - Snakefile
    - src
    - workflow
    params:
    - params/sac.yaml:
    outs:
    - results/sac/runs:
        persist: true
    - results/sac/tables:
        persist: true
        cache: false
    - results/sac/figures:
        persist: true
        cache: false
    - results/sac/latex:
        persist: true
        cache: false
    - results/sac/report.html:
        persist: true
        cache: false
metrics:
- tables/metrics.json
plots:
- tables/curves.csv:
    template: scatter
    x: steps
    y: return
