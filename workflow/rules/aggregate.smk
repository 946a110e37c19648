# One job writes all of a study's tables, whichever one is asked for.


rule aggregate:
    """Compute the tables from the runs: curves.csv, summary.csv, claims.csv and the rest."""
    input:
        runs=STUDIES.runs_after(checkpoints.next_stage),
        rerun_if_stale=STUDIES.rerun_if_stale("aggregate"),
    output:
        report(update("results/{study}/tables/{file}"), category="Tables"),
    log:
        "results/{study}/logs/aggregate-{file}.log",
    resources:
        mem_mb=2000,
        runtime=20,
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -P -m carryover.workflow.stage {output:q} {threads} > {log:q} 2>&1"
