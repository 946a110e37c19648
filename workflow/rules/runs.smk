"""One job per run. The three rules differ in the runs that they match and their priority."""


rule source:
    input:
        lambda wildcards: ancient(STUDY.source_manifest(wildcards)),
    output:
        PLAN.results / "runs/{task}/{method}/{run}/run.json",
    log:
        PLAN.results / "logs/{task}/{method}/{run}.log",
    wildcard_constraints:
        **STUDY.constraints("source"),
    priority: 2
    group:
        STUDY.group
    resources:
        mem_mb=STUDY.megabytes,
        runtime=STUDY.minutes,
    params:
        job=lambda wildcards: PLAN.job_file(STUDY.run(wildcards)),
    shell:
        "{PYTHON:q} -P -m carryover.workflow.jobs.run {params.job:q} {log:q} > {log:q} 2>&1"


use rule source as transfer with:
    wildcard_constraints:
        **STUDY.constraints("transfer"),
    priority: 1


use rule source as meta with:
    wildcard_constraints:
        **STUDY.constraints("meta"),
    priority: 0
