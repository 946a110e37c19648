"""Saying which of a study's jobs failed, and why."""

from pathlib import Path

from carryover.cli.terminal import count, say
from carryover.errors import InputError, RunError
from carryover.store.folder import MANIFEST
from carryover.study.run import Run
from carryover.workflow.jobs.outcome import BAD_INPUT, read_outcome
from carryover.workflow.jobs.product import MADE
from carryover.workflow.plan import Plan
from carryover.workflow.products import Products

LOG_LINES = 25
SHOWN_FAILURES = 5


def _refuse_bad_input(plan: Plan, products: Products) -> None:
    """Some bad input shows only in a job, such as a scalar that no run logged."""
    for place, folders in (
        (("transfer", "tasks"), products.fitted),
        (("", "figures"), products.own_figures),
    ):
        for label, folder in folders.items():
            outcome, message = read_outcome(products.log(folder))
            if outcome == BAD_INPUT:
                with plan.origins.error_context(*place, label):
                    raise InputError(f"{message.rstrip('.')}. The runs are kept")


def report_failure(
    plan: Plan, products: Products, missing: list[Run], status: int, home: Path
) -> None:
    """`status` is Snakemake's, whose log is in `home`. 2 is bad arguments, or a broken study."""
    if status == 2:
        raise InputError(_tail(home / "snakemake.log", 1).removeprefix("error: "))
    _refuse_bad_input(plan, products)
    unfinished = [run for run in missing if not (plan.folder(run) / MANIFEST).exists()]
    logs = {run.name: plan.log(run) for run in unfinished}
    logs |= {products.log(p).stem: products.log(p) for p in products.all if not (p / MADE).exists()}
    failed = {name: log for name, log in logs.items() if log.exists()}
    failed = failed or {"Snakemake": home / "snakemake.log"}
    for place, (name, log) in enumerate(failed.items()):
        ending = f" It ends:\n{_tail(log, LOG_LINES)}\n" if place < SHOWN_FAILURES else ""
        if name in logs and not read_outcome(log)[0]:
            ending += "Its process was killed, or ended itself with os._exit.\n"
        say(f"{name} failed. Its log is {log}.{ending}")
    finished = sum((plan.folder(run) / MANIFEST).exists() for run in plan.runs)
    raise RunError(
        f"{finished} of {count(len(plan.runs), 'run')} are finished and kept. The tables and "
        "figures were not updated. The same command goes on from here"
    )


def _tail(log: Path, lines: int) -> str:
    return "\n".join(log.read_text("utf-8", errors="replace").splitlines()[-lines:])
