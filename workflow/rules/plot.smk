# The tables decide which figures there are. One job draws all that are stale, whichever one is
# asked for.


rule plot:
    """Draw the figures from the tables, each as PDF, PNG, CSV and a LaTeX float."""
    input:
        tables=STUDIES.file("tables/summary.csv"),
        rerun_if_stale=STUDIES.rerun_if_stale("plot"),
    output:
        report(update("results/{study}/figures/{file}"), category="Figures"),
    log:
        "results/{study}/logs/plot-{file}.log",
    threads: 3
    resources:
        mem_mb=4000,
        runtime=20,
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -P -m carryover.workflow.stage {output:q} {threads} > {log:q} 2>&1"
