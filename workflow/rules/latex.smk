rule latex:
    """Write a paper's tables, macros.tex and appendix.tex."""
    input:
        tables=STUDIES.file("tables/summary.csv"),
        rerun_if_stale=STUDIES.rerun_if_stale("latex"),
    output:
        update("results/{study}/latex/{file}"),
    log:
        "results/{study}/logs/latex-{file}.log",
    resources:
        mem_mb=2000,
        runtime=20,
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -P -m carryover.workflow.stage {output:q} {threads} > {log:q} 2>&1"
