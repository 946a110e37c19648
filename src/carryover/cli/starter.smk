"""`snakemake` runs the study and your own rules. `snakemake --list-rules` shows the stages."""

import carryover


module experiment:
    snakefile:
        carryover.SNAKEFILE
    config:
        {"study": "study.yaml"}


use rule * from experiment exclude all


rule all:
    """The study's results. Add the outputs of your own rules."""
    input:
        experiment.STUDIES.final_files,
    default_target: True


# A rule of your own may read any table, figure or LaTeX file:
#
# rule first_rows:
#     input:
#         "results/study/tables/summary.csv",
#     output:
#         "first-rows.csv",
#     shell:
#         "head {input} > {output}"
