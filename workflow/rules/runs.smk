"""One job per fit and per run. The rules for runs differ in what they match and their priority."""

MAKE_PRODUCT = (
    "{PYTHON:q} -P -m carryover.workflow.jobs.product {output.made:q} {log:q} "
    "{params.arguments:q} > {log:q} 2>&1"
)

for label, folder in PRODUCTS.fitted.items():

    rule:
        name:
            PRODUCTS.log(folder).stem.replace("-", "_")
        output:
            made=folder / MADE,
        log:
            PRODUCTS.log(folder),
        params:
            arguments=["fit", label, PRODUCTS.index, PLAN.study_folder, folder],
        priority: 3
        resources:
            mem_mb=4000,
            runtime=20,
        shell:
            MAKE_PRODUCT


rule source:
    input:
        lambda wildcards: ancient(STUDY.needs(wildcards)),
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
