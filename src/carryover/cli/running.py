"""Running a study through Snakemake, or saying what that would do."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from carryover.cli.progress import follow
from carryover.cli.terminal import count, duration, print_table, say, warn
from carryover.errors import InputError, RunError
from carryover.pipeline.inventory import Inventory, matching
from carryover.pipeline.plan import WORKFLOW, Plan
from carryover.pipeline.prepare import check_unless_built, lock_study, prepare
from carryover.pipeline.publish import DONE, is_built, publish, published_warnings
from carryover.pipeline.reasons import reason
from carryover.pipeline.snake import PREPARED_VARIABLE, STUDY_VARIABLE
from carryover.runs.folder import MANIFEST
from carryover.runs.keys import Run

LOG_LINES = 25
SHOWN_FAILURES = 5


def explain(plan: Plan, retrain: Sequence[str]) -> None:
    check_unless_built(plan, warn)
    inventory = Inventory(plan, warn)
    reasons = {
        run.path: "damaged" if run.key in inventory.damaged else reason(plan, run)
        for run in inventory.missing()
    } | {run.path: "--retrain" for run in matching(plan, retrain)}
    runs = sorted((run for run in plan.runs if run.path in reasons), key=lambda run: run.name)
    print_table((run.name, reasons[run.path]) for run in runs)
    cost = f", roughly {duration(sum(run.seconds for run in runs))} of one core" if runs else ""
    print(f"{len(runs)} of {count(len(plan.runs), 'run')} would train{cost}.")


def run_study(plan: Plan, cores: int | None, retrain: Sequence[str], extra: Sequence[str]) -> None:
    check_unless_built(plan, warn)
    with lock_study(plan, say) as lock:
        missing = prepare(plan, warn, retrain)
        if is_built(plan) and not extra:
            publish(plan)
        else:
            _snakemake(plan, missing, [*(["--cores", str(cores)] if cores else []), *extra], lock)
        # With arguments of its own, Snakemake may have been asked for something else.
        if is_built(plan):
            for warning in published_warnings(plan):
                warn(warning)
            reused = len(plan.runs) - len(missing)
            print(f"{len(missing)} trained, {reused} reused. See {plan.results / 'report.html'}")


def _snakemake(plan: Plan, missing: list[Run], arguments: Sequence[str], lock: IO[bytes]) -> None:
    logs = plan.results / "logs"
    logs.mkdir(parents=True, exist_ok=True)
    for name in ("tables.log", "report.log"):
        (logs / name).unlink(missing_ok=True)
    command = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(WORKFLOW / "Snakefile")]
    variables = {STUDY_VARIABLE: str(plan.origins.path.absolute()), PREPARED_VARIABLE: "1"}
    with (logs / "snakemake.log").open("wb") as log:
        # Snakemake shares the lock, so that it holds even if this process alone is killed.
        process = subprocess.Popen(
            [*command, *arguments], env=os.environ | variables, stderr=log, pass_fds=[lock.fileno()]
        )
        try:
            follow(process, plan, missing)
        except KeyboardInterrupt:
            process.send_signal(signal.SIGINT)
            process.wait()
            say("Interrupted. The same command resumes.")
            sys.exit(130)
    if process.returncode == 2:
        raise InputError(_tail(logs / "snakemake.log", 1).removeprefix("error: "))
    if process.returncode:
        _report_failure(plan, missing)


def _report_failure(plan: Plan, missing: list[Run]) -> None:
    logs = plan.results / "logs"
    unfinished = [run for run in missing if not (plan.folder(run) / MANIFEST).exists()]
    failed = {run.name: plan.log(run) for run in unfinished if plan.log(run).exists()}
    for step, build in (("tables", plan.tables), ("report", plan.report)):
        if (logs / f"{step}.log").exists() and not (build / DONE).exists():
            failed[step] = logs / f"{step}.log"
    for place, (name, log) in enumerate((failed or {"Snakemake": logs / "snakemake.log"}).items()):
        ending = f" It ends:\n{_tail(log, LOG_LINES)}\n" if place < SHOWN_FAILURES else ""
        say(f"{name} failed. Its log is {log}.{ending}")
    raise RunError(
        f"{len(plan.runs) - len(unfinished)} of {count(len(plan.runs), 'run')} are finished and "
        "kept. The tables and figures were not updated. The same command goes on from here"
    )


def _tail(log: Path, lines: int) -> str:
    return "\n".join(log.read_text("utf-8", errors="replace").splitlines()[-lines:])
