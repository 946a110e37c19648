"""carryover run"""

import gc
import os
import shlex
from typing import Annotated

import typer

from carryover.cli.terminal import StudyFile

ARGS_VARIABLE = "CARRYOVER_SNAKEMAKE_ARGS"
"""More arguments for Snakemake, for when `dvc repro` stands in between."""


def run(
    study: StudyFile,
    snakemake_args: Annotated[
        list[str] | None, typer.Argument(help="After --, arguments for Snakemake.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", "-n", help="Say which runs would train, and why.")
    ] = False,
    cores: Annotated[
        int | None, typer.Option(min=1, help="How many runs at a time. Default: one per core.")
    ] = None,
    retrain: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Train again the runs whose TASK/METHOD/seedK match."),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Train and report on the matching runs alone."),
    ] = None,
    reuse: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATTERN",
            help="After a change of code alone, retrain one seed of the matching runs, and keep "
            "the others if it comes out the same.",
        ),
    ] = None,
    tensorboard: Annotated[
        bool, typer.Option("--tensorboard", help="Write live curves to results/STUDY/logs/.")
    ] = False,
) -> None:
    """Train what is missing, then write tables, figures and a report to results/STUDY/."""
    gc.set_threshold(100_000)  # A large study makes many objects, and little garbage.
    from carryover.cli.running.study import explain, run_studies
    from carryover.workflow.plan import make_plan
    from carryover.workflow.published import studies_named

    plans = [make_plan(path).restricted(only or []) for path in studies_named(study)]
    extra = [*shlex.split(os.environ.get(ARGS_VARIABLE, "")), *(snakemake_args or [])]
    if dry_run or is_dry(extra):
        explain(plans, retrain or [], reuse or [])
    else:
        run_studies(plans, cores, retrain or [], reuse or [], extra, tensorboard)


def is_dry(arguments: list[str]) -> bool:
    return bool({"-n", "--dry-run", "--dryrun"} & set(arguments))
