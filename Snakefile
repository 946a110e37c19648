"""A study, from training to its report. See docs/workflow.md.

    snakemake                                               # params/quick.yaml
    snakemake --configfile STUDY.yaml
    snakemake results/smoke/figures/learning-curves.pdf     # any file of any study

Dates do not say what is stale. carryover judges that once, from what each file was made of, and
the input `rerun_if_stale` passes the answer on to Snakemake.

Every output is an `update`, so that Snakemake deletes no finished run and no edited file.

`--lint` asks for a conda environment for each rule. They have none: all jobs must run with the
packages that judged what is stale, whose versions are in constraints.txt.
"""

import sys

from carryover.workflow.snakefile import Studies

STUDIES = Studies(workflow, config)


envvars:
    *STUDIES.environment,


wildcard_constraints:
    study="[^/]+",
    task="[^/]+",
    method="[^/]+",
    run="[^/]+",
    file="[^/]+",
    stage=r"\d+",


rule all:
    """The report, the LaTeX and the fits of the study."""
    input:
        STUDIES.final_files,
    localrule: True


include: "workflow/rules/fit.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/next_stage.smk"
include: "workflow/rules/aggregate.smk"
include: "workflow/rules/plot.smk"
include: "workflow/rules/latex.smk"
include: "workflow/rules/report.smk"
