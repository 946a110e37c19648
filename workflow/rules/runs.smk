"""One job per run. The three rules differ in the runs that they match and their priority."""


rule source:
    input:
        lambda wildcards: ancient(STUDIES.needs(wildcards)),
    output:
        "results/{study}/runs/{task}/{method}/{run}/run.json",
    log:
        "results/{study}/logs/{task}/{method}/{run}.log",
    wildcard_constraints:
        **STUDIES.constraints("source"),
    priority: 2
    group:
        STUDIES.group
    resources:
        mem_mb=STUDIES.megabytes,
        runtime=STUDIES.minutes,
    params:
        job=STUDIES.job_file,
    shell:
        "{PYTHON:q} -P -m carryover.workflow.jobs.run {params.job:q} {log:q} > {log:q} 2>&1"


use rule source as transfer with:
    wildcard_constraints:
        **STUDIES.constraints("transfer"),
    priority: 1


use rule source as meta with:
    wildcard_constraints:
        **STUDIES.constraints("meta"),
    priority: 0
