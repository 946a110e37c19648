"""Run a study: `snakemake` for `quick`, or `snakemake --configfile STUDY.yaml`.

A file's name holds a key of all that decides its content, so whatever exists is up to date and
every input is `ancient`. See docs/reruns.md.
"""

import sys

from carryover.pipeline.publish import DONE, publish
from carryover.pipeline.snake import open_workflow

STUDY = open_workflow(workflow)
PLAN = STUDY.plan
PYTHON = sys.executable


envvars:
    *STUDY.environment,


rule all:
    input:
        ancient(STUDY.manifests),
        ancient(PLAN.tables / DONE),
        ancient(PLAN.report / DONE),
    localrule: True
    run:
        publish(PLAN)


include: "workflow/rules/runs.smk"
include: "workflow/rules/report.smk"
