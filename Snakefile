"""Run a study: `snakemake` for `quick`, or `snakemake --configfile STUDY.yaml`.

A file's name holds a key of all that decides its content, so whatever exists is up to date and
every input is `ancient`. See docs/reruns.md.
"""

import sys

from carryover.workflow.jobs.product import MADE
from carryover.workflow.snakefile import open_workflow

STUDIES = open_workflow(workflow.config_settings)
PYTHON = sys.executable


envvars:
    *STUDIES.environment,


rule all:
    input:
        [ancient(study.manifests) for study in STUDIES.each],
        [ancient(folder / MADE) for study in STUDIES.each for folder in study.products.all],
    localrule: True
    run:
        STUDIES.publish()


include: "workflow/rules/runs.smk"
include: "workflow/rules/report.smk"
