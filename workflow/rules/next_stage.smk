# With `tune` or `seeds: {up_to: N}`, results decide which runs a study has: first the winners of
# tuning, then more seeds for open comparisons. `aggregate` waits for this checkpoint. Each time that
# it finishes, Snakemake adds the next stage's runs to its graph, and another job of this rule after
# them. That goes on until a stage adds nothing.


checkpoint next_stage:
    """Judge the runs so far, and list the study's jobs with the runs that must be added."""
    input:
        runs=STUDIES.runs,
    output:
        "results/{study}/.build/stages/after-{stage}.json",
    log:
        "results/{study}/logs/next_stage-{stage}.log",
    priority: 3
    resources:
        mem_mb=2000,
        runtime=20,
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -P -m carryover.workflow.next_stage {output:q} > {log:q} 2>&1"
