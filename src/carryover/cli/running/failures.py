"""Saying which of a study's jobs failed, and why."""

from pathlib import Path

from carryover.cli.terminal import count, say
from carryover.errors import InputError, RunError
from carryover.workflow.jobs.job_list import list_after
from carryover.workflow.jobs.outcome import BAD_INPUT, FAILED, read_outcome
from carryover.workflow.plan import Plan
from carryover.workflow.prepare import Pending
from carryover.workflow.products import Products

LOG_LINES = 25
SHOWN_FAILURES = 5


def report_failure(study: Pending, status: int, logs: Path) -> None:
    """Always raises. `status` is Snakemake's, which is 2 for bad arguments."""
    plan, products, missing, _ = study
    if status == 2:
        raise InputError(_tail(logs / "snakemake.log", 1).removeprefix("error: "))
    _refuse_bad_input(plan, products)
    failed = [
        (run.name, plan.log(run), plan.manifest(run))
        for run in missing
        if plan.log(run).exists() and not plan.manifest(run).exists()
    ]
    for rule, target in {(each.rule, Path(each.target)) for each in products.entries}:
        if read_outcome(target)[0] in (BAD_INPUT, FAILED):
            name = "-".join([rule, *target.parts[3:]])
            failed.append((rule, plan.results / "logs" / f"{name}.log", target))
    target = list_after(plan.results, plan.decided.stage)
    if read_outcome(target)[0] in (
        BAD_INPUT,
        FAILED,
    ):
        log = plan.results / "logs" / f"next_stage-{plan.decided.stage}.log"
        failed.append(("next_stage", log, target))
    for place, (name, log, target) in enumerate(failed):
        ending = f" It ends:\n{_tail(log, LOG_LINES)}\n" if place < SHOWN_FAILURES else ""
        if not read_outcome(target)[0]:
            ending += "Its process was killed, or ended itself with os._exit.\n"
        say(f"{name} failed. Its log is {log}.{ending}")
    if not failed:
        log = logs / "snakemake.log"
        say(f"Snakemake failed. Its log is {log}. It ends:\n{_tail(log, LOG_LINES)}\n")
    finished = sum(plan.manifest(run).exists() for run in plan.runs)
    raise RunError(
        f"{finished} of {count(len(plan.runs), 'run')} are finished and kept. The results are "
        "not up to date. The same command goes on from here"
    )


def _refuse_bad_input(plan: Plan, products: Products) -> None:
    """Some bad input shows only in a job, such as a scalar that no run logged."""
    for place, folders in (
        (("transfer", "tasks"), products.fits),
        (("", "figures"), products.own_figures),
    ):
        for label, folder in folders.items():
            outcome, message = read_outcome(folder)
            if outcome == BAD_INPUT:
                with plan.origins.error_context(*place, label):
                    raise InputError(f"{message.rstrip('.')}. The runs are kept")


def _tail(log: Path, lines: int) -> str:
    return "\n".join(log.read_text("utf-8", errors="replace").splitlines()[-lines:])
