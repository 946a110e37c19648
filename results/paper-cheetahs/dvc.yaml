stages:
  study:
    cmd: carryover run params/paper-cheetahs.yaml
    wdir: ../..
    always_changed: true
    params:
    - params/paper-cheetahs.yaml:
    outs:
    - results/paper-cheetahs/runs:
        persist: true
    - results/paper-cheetahs/tables:
        persist: true
        cache: false
    - results/paper-cheetahs/figures:
        persist: true
        cache: false
    - results/paper-cheetahs/latex:
        persist: true
        cache: false
    - results/paper-cheetahs/report.html:
        persist: true
        cache: false
metrics:
- tables/metrics.json
plots:
- tables/curves.csv:
    template: scatter
    x: steps
    y: return
