"""carryover verify"""

import json
from typing import Annotated

import typer

from carryover.cli.terminal import AsJson, StudyFile, count, print_table, say

STATUS = {"same": 0, "differs": 1, "not comparable": 3}


def verify(
    study: StudyFile,
    sample: Annotated[
        int | None,
        typer.Option(min=1, help="How many runs to retrain. Default: 3, or all that --only names."),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATTERN", help="Choose among the runs whose TASK/METHOD/seedK match."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check a study's tables by retraining a few runs. Nothing in results/ is changed."""
    from carryover.pipeline.plan import make_plan

    plan = make_plan(study)

    from carryover.pipeline.verification import verify_study

    found = verify_study(plan, sample, only or [], say)
    problems = [*found.problems, *found.obstacles]
    if as_json:
        report = {"verdict": found.verdict, "runs": found.runs, "problems": problems}
        print(json.dumps(report | ({"left_out": found.left_out} if found.left_out else {})))
    else:
        print_table(
            (
                "{task}/{method}/seed{seed}".format(**run),
                run["got"],
                "same" if run["got"] == run["expected"] else f"expected {run['expected']}",
            )
            for run in found.runs
        )
        agreed = f"{count(len(found.runs), 'run')} retrained, and the tables follow from the runs."
        print(f"{found.verdict}:" + ("\n  ".join(["", *problems]) if problems else f" {agreed}"))
    raise typer.Exit(STATUS[found.verdict])
