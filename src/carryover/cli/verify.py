"""carryover verify"""

import json
import secrets
from typing import Annotated

import typer

from carryover.cli.terminal import AsJson, StudyFile, count, print_table, say, warn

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
    seed: Annotated[
        int | None, typer.Option(min=0, help="Repeat the sample of this seed. Default: a new one.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check a study's results by retraining a few runs. Nothing in results/ is changed."""
    from carryover.workflow.plan import make_plan
    from carryover.workflow.published import outdated_note

    plan = make_plan(study)

    from carryover.verification.verify import verify_study

    seed = secrets.randbelow(10**9) if seed is None else seed
    if not as_json:
        print(f"The sample has seed {seed}. To repeat it, add --seed {seed}", flush=True)
    found = verify_study(plan, sample, only or [], seed, say)
    if found.unlisted:
        warn(
            f"written.json has no checksum for {count(len(found.unlisted), 'file')}, such as "
            f"{found.unlisted[0]}. Of these, only the tables, macros and report text were checked"
        )
    if found.verdict != "same" and (note := outdated_note(plan)):
        say(f"{note}.")
    problems = [*found.problems, *found.obstacles]
    if as_json:
        report = {"verdict": found.verdict, "runs": found.runs, "problems": problems}
        extras = {"left_out": found.left_out, "unlisted": found.unlisted}
        print(json.dumps(report | {"seed": seed} | {k: v for k, v in extras.items() if v}))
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
