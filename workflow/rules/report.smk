"""From runs to tables, and from tables to figures, LaTeX and the page."""


rule tables:
    input:
        ancient(STUDY.manifests),
    output:
        PRODUCTS.tables / MADE,
    log:
        PLAN.results / "logs/tables.log",
    resources:
        mem_mb=2000,
        runtime=20,
    params:
        index=PRODUCTS.index,
        results=PLAN.results,
        out=PRODUCTS.tables,
    shell:
        "{PYTHON:q} -P -m carryover.jobs.product {output:q} carryover.jobs.tables {params.index:q} {params.results:q} {params.out:q} > {log:q} 2>&1"


rule report:
    input:
        ancient(PRODUCTS.tables / MADE),
    output:
        PRODUCTS.report / MADE,
    log:
        PLAN.results / "logs/report.log",
    threads: 4
    resources:
        mem_mb=2000,
        runtime=20,
    params:
        index=PRODUCTS.index,
        tables=PRODUCTS.tables,
        out=PRODUCTS.report,
    shell:
        "CARRYOVER_THREADS={threads} OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 {PYTHON:q} -P -m carryover.jobs.product {output:q} carryover.jobs.report "
        "{params.index:q} {params.tables:q} {params.out:q} > {log:q} 2>&1"
