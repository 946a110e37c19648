"""What `make report` runs: draw a study's figures and report from its tables, with no runs."""

import shutil
import sys
from functools import partial
from pathlib import Path

from carryover.cli.terminal import reporting_errors
from carryover.errors import InputError
from carryover.workflow.plan import Plan, make_plan
from carryover.workflow.processes import start_process
from carryover.workflow.published import outdated_note
from carryover.workflow.study_record import RECORD, describe_plan, read_record, study_differences


def redraw(study: Path) -> Path:
    """Write in `.build`, so that the files of `carryover run` stay as they are."""
    plan = make_plan(study)
    _refuse_other_tables(plan)

    from carryover.papers import figure_groups
    from carryover.workflow.jobs.figures import write_group
    from carryover.workflow.jobs.own_figure import write_own
    from carryover.workflow.jobs.page import write_page

    tables, out = plan.results / "tables", plan.build / "from-tables"
    shutil.rmtree(out, ignore_errors=True)
    jobs = [
        *(partial(write_own, label) for label in plan.study.figures),
        *(partial(write_group, group) for group in figure_groups(plan.study)),
    ]
    folders = [out / "parts" / str(number) for number in range(len(jobs))]
    for write, folder in zip(jobs, folders, strict=True):
        folder.mkdir(parents=True)
        write(plan.index, tables, folder)
        shutil.copytree(folder / "figures", out / "figures", dirs_exist_ok=True)
    write_page(plan.index, tables, out, *folders)
    shutil.rmtree(out / "parts")
    return out / "report.html"


def _refuse_other_tables(plan: Plan) -> None:
    tables = plan.results / "tables"
    record = read_record(tables) if (tables / RECORD).exists() else {}
    changes = study_differences(record.get("study"), describe_plan(plan)["study"])
    if record.get("only") or any(changes):
        raise InputError(
            outdated_note(plan)
            or f"{tables} does not have the tables of {plan.origins.path}. "
            f"Make them with `make reproduce STUDY={plan.name}`"
        )


if __name__ == "__main__":
    start_process()
    with reporting_errors():
        print(f"Open {redraw(Path(sys.argv[1]))}. Its figures are in the folder beside it.")
