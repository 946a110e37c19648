"""From runs to tables, and from tables to figures, LaTeX and the page."""


rule tables:
    input:
        ancient(STUDY.manifests),
    output:
        touch(PLAN.tables / DONE),
    log:
        PLAN.results / "logs/tables.log",
    resources:
        mem_mb=2000,
        runtime=20,
    params:
        index=PLAN.index_file,
        results=PLAN.results,
        out=PLAN.tables,
    shell:
        "{PYTHON:q} -P -m carryover.jobs.tables {params.index:q} {params.results:q} {params.out:q} > {log:q} 2>&1"


rule report:
    input:
        ancient(PLAN.tables / DONE),
    output:
        touch(PLAN.report / DONE),
    log:
        PLAN.results / "logs/report.log",
    threads: 4
    resources:
        mem_mb=2000,
        runtime=20,
    params:
        index=PLAN.index_file,
        tables=PLAN.tables,
        out=PLAN.report,
    shell:
        "CARRYOVER_THREADS={threads} OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 {PYTHON:q} -P -m carryover.jobs.report "
        "{params.index:q} {params.tables:q} {params.out:q} > {log:q} 2>&1"
