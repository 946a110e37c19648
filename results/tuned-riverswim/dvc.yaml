stages:
  study:
    cmd: carryover run params/tuned-riverswim.yaml
    wdir: ../..
    deps:
    - Snakefile
    - src
    - workflow
    params:
    - params/tuned-riverswim.yaml:
    outs:
    - results/tuned-riverswim/runs:
        persist: true
    - results/tuned-riverswim/tables:
        persist: true
        cache: false
    - results/tuned-riverswim/figures:
        persist: true
        cache: false
    - results/tuned-riverswim/latex:
        persist: true
        cache: false
    - results/tuned-riverswim/report.html:
        persist: true
        cache: false
metrics:
- tables/metrics.json
plots:
- tables/regret.csv:
    template: scatter
    x: tasks_seen
    y: transfer_regret
