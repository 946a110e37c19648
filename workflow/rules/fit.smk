rule fit:
    """Fit the simulator to a task's logs: fit.json, robot.xml and fit.png."""
    input:
        rerun_if_stale=STUDIES.rerun_if_stale("fit"),
    output:
        update("results/{study}/fits/{task}/{file}"),
    log:
        "results/{study}/logs/fit-{task}-{file}.log",
    priority: 3
    resources:
        mem_mb=4000,
        runtime=20,
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -P -m carryover.workflow.stage {output:q} {threads} > {log:q} 2>&1"
