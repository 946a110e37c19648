stages:
  study:
    cmd: carryover run params/quick-other-seeds.yaml
    wdir: ../..
    deps:
    - Snakefile
    - src
    - workflow
    params:
    - params/quick-other-seeds.yaml:
    outs:
    - results/quick-other-seeds/runs:
        persist: true
    - results/quick-other-seeds/tables:
        persist: true
        cache: false
    - results/quick-other-seeds/figures:
        persist: true
        cache: false
    - results/quick-other-seeds/latex:
        persist: true
        cache: false
    - results/quick-other-seeds/report.html:
        persist: true
        cache: false
metrics:
- tables/metrics.json
plots:
- tables/curves.csv:
    template: scatter
    x: steps
    y: return
- tables/regret.csv:
    template: scatter
    x: tasks_seen
    y: transfer_regret
