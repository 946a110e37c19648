stages:
  study:
    cmd: carryover run params/standard-other-seeds.yaml
    wdir: ../..
    deps:
    - Snakefile
    - src
    - workflow
    params:
    - params/standard-other-seeds.yaml:
    outs:
    - results/standard-other-seeds/runs:
        persist: true
    - results/standard-other-seeds/tables:
        persist: true
        cache: false
    - results/standard-other-seeds/figures:
        persist: true
        cache: false
    - results/standard-other-seeds/latex:
        persist: true
        cache: false
    - results/standard-other-seeds/report.html:
        persist: true
        cache: false
metrics:
- tables/metrics.json
plots:
- tables/curves.csv:
    template: scatter
    x: steps
    y: return
