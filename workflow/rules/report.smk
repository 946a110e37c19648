rule report:
    """Write one page with the verdicts, the figures and the tables."""
    input:
        tables=STUDIES.file("tables/summary.csv"),
        figures=STUDIES.first_figure,
        rerun_if_stale=STUDIES.rerun_if_stale("report"),
    output:
        report(update("results/{study}/report.html"), category="Page"),
    log:
        "results/{study}/logs/report.log",
    resources:
        mem_mb=2000,
        runtime=20,
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -P -m carryover.workflow.stage {output:q} {threads} > {log:q} 2>&1"
