stages:
  study:
    cmd: carryover run params/tuned-random.yaml
    wdir: ../..
    deps:
    - Snakefile
    - src
    - workflow
    params:
    - params/tuned-random.yaml:
    outs:
    - results/tuned-random/runs:
        persist: true
    - results/tuned-random/tables:
        persist: true
        cache: false
    - results/tuned-random/figures:
        persist: true
        cache: false
    - results/tuned-random/latex:
        persist: true
        cache: false
    - results/tuned-random/report.html:
        persist: true
        cache: false
metrics:
- tables/metrics.json
plots:
- tables/regret.csv:
    template: scatter
    x: tasks_seen
    y: transfer_regret
