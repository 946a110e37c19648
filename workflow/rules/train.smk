# One job for each task, method and seed. A run is a folder, and run.json is its last file.


rule train_source:
    """Train a source policy, on the robot before the shift."""
    input:
        same_run_elsewhere=STUDIES.needed("twin"),
        rerun_if_stale=STUDIES.rerun_if_stale("train_source"),
    output:
        update("results/{study}/runs/{task}/{method}/{run}/run.json"),
    log:
        "results/{study}/logs/{task}/{method}/{run}.log",
    wildcard_constraints:
        method="source",
    priority: 2
    group:
        STUDIES.group
    resources:
        mem_mb=STUDIES.megabytes,
        runtime=STUDIES.minutes,
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -P -m carryover.workflow.jobs.run {output:q} > {log:q} 2>&1"


rule transfer:
    """Train and evaluate one method on one target task, with one seed."""
    input:
        source_policy=STUDIES.needed("source"),
        fit_of_logs=STUDIES.needed("fit"),
        same_run_elsewhere=STUDIES.needed("twin"),
        rerun_if_stale=STUDIES.rerun_if_stale("transfer"),
    output:
        update("results/{study}/runs/{task}/{method}/{run}/run.json"),
    log:
        "results/{study}/logs/{task}/{method}/{run}.log",
    priority: 1
    group:
        STUDIES.group
    resources:
        mem_mb=STUDIES.megabytes,
        runtime=STUDIES.minutes,
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -P -m carryover.workflow.jobs.run {output:q} > {log:q} 2>&1"


rule meta:
    """Meta-train and test one method on one family of tasks, with one seed."""
    input:
        same_run_elsewhere=STUDIES.needed("twin"),
        rerun_if_stale=STUDIES.rerun_if_stale("meta"),
    output:
        update("results/{study}/runs/{task}/{method}/{run}/run.json"),
    log:
        "results/{study}/logs/{task}/{method}/{run}.log",
    group:
        STUDIES.group
    resources:
        mem_mb=STUDIES.megabytes,
        runtime=STUDIES.minutes,
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -P -m carryover.workflow.jobs.run {output:q} > {log:q} 2>&1"


# The three share one pattern. Each finds its inputs only for the runs of its own kind.
ruleorder: train_source > transfer > meta


rule run_file:
    """Any other file of a run, such as policy.safetensors. The rules above write it."""
    input:
        STUDIES.file("runs/{task}/{method}/{run}/run.json"),
    output:
        update("results/{study}/runs/{task}/{method}/{run}/{file}"),
    wildcard_constraints:
        file=r"(?!run\.json$)[^/]+",
    localrule: True
