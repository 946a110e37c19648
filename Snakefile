"""Run a study: `snakemake` for `quick`, or `snakemake --configfile STUDY.yaml`.

A file's name holds a key of all that decides its content, so whatever exists is up to date and
every input is `ancient`. See docs/reruns.md.
"""

import sys

from carryover.workflow.jobs.product import MADE
from carryover.workflow.snakefile import open_workflow

STUDY = open_workflow(workflow.config_settings)
PLAN, PRODUCTS = STUDY.plan, STUDY.products
PYTHON = sys.executable


envvars:
    *STUDY.environment,


rule all:
    input:
        ancient(STUDY.manifests),
        [ancient(folder / MADE) for folder in PRODUCTS.all],
    localrule: True
    run:
        STUDY.publish()


include: "workflow/rules/runs.smk"
include: "workflow/rules/report.smk"
