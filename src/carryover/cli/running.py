"""Running a study through Snakemake, or saying what that would do."""

import json
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

from carryover.cli.progress import follow
from carryover.cli.terminal import count, duration, print_table, say, warn
from carryover.errors import InputError, RunError
from carryover.staleness.decision import reason
from carryover.staleness.keys import Run
from carryover.store.folder import MANIFEST
from carryover.workflow.checks.scalars import ScalarCheck
from carryover.workflow.jobs.product import MADE
from carryover.workflow.live_curves import LiveCurves, require_tensorboard
from carryover.workflow.plan import WORKFLOW, Plan
from carryover.workflow.prepare import check_unless_built, lock_study, prepare
from carryover.workflow.processes import stop_jobs
from carryover.workflow.products import Products
from carryover.workflow.publish import publish, published_warnings, refuse_changed, warn_if_edited
from carryover.workflow.reusable_runs import Inventory, format_notice
from carryover.workflow.reuse import reuse
from carryover.workflow.snakefile import ONLY_VARIABLE, PREPARED_VARIABLE, STUDY_VARIABLE

LOG_LINES = 25
SHOWN_FAILURES = 5


def explain(plan: Plan, retrain: Sequence[str], kept: Sequence[str]) -> None:
    check_unless_built(plan, Products(plan), warn)
    plan.matching(kept, "--reuse")
    inventory = Inventory(plan, warn, retrain)
    for notice in format_notice(plan, inventory.missing):
        warn(notice)
    runs = sorted(inventory.missing, key=lambda run: run.name)
    print_table((run.name, inventory.reasons.get(run.path) or reason(plan, run)) for run in runs)
    cost = f", roughly {duration(sum(run.seconds for run in runs))} of one core" if runs else ""
    fewer = " --reuse may keep some of them." if kept and runs else ""
    print(f"{len(runs)} of {count(len(plan.runs), 'run')} would train{cost}.{fewer}")


def run_study(
    plan: Plan,
    cores: int | None,
    retrain: Sequence[str],
    kept: Sequence[str],
    extra: Sequence[str],
    tensorboard: bool = False,
) -> None:
    if tensorboard:
        require_tensorboard()
    products = Products(plan)
    check_unless_built(plan, products, warn)
    plan.matching(kept, "--reuse")
    if plan.whole:
        say(f"--only chooses {len(plan.runs)} of the study's {count(len(plan.whole.runs), 'run')}.")
    with lock_study(plan, say) as lock:
        inventory = prepare(plan, products, warn, retrain)
        missing, arguments = (
            inventory.missing,
            [*(["--cores", str(cores)] if cores else []), *extra],
        )
        snakemake = partial(_snakemake, plan, products, arguments, lock, tensorboard)
        if kept:
            others = {run.path for run in plan.matching(retrain, "--retrain")}
            reuse(plan, kept, others, partial(snakemake, runs_alone=True), say)
        if not (plan.study.transfer or plan.study.meta):
            if missing:
                snakemake(missing, runs_alone=True)
            print(f"{len(missing)} trained. Source policies alone get no tables or report.")
            return
        if is_working := bool(extra) or not products.are_built:
            snakemake(missing)
        # With arguments of its own, Snakemake may have been asked for something else.
        if products.are_built:
            if is_working:
                refuse_changed(plan)
            publish(plan, products, warn)
            if is_working:
                warn_if_edited(plan, warn)
            for warning in published_warnings(products):
                warn(warning)
            trained = sum(_was_trained(plan, run) for run in missing)
            scope = " It covers only the runs that --only chose." if plan.only else ""
            page = plan.results / "report.html"
            print(f"{trained} trained, {len(plan.runs) - trained} reused. See {page}{scope}")
            if "DVC_STAGE" in os.environ:
                _say_what_to_commit(plan)


def _say_what_to_commit(plan: Plan) -> None:
    """DVC's own hint names neither the tables nor the study."""
    named = ("dvc.yaml", "dvc.lock", ".gitignore", ".dvcignore", ".dvc")
    paths = [name for name in named if Path(name).exists() or name == "dvc.lock"]
    command = shlex.join(["git", "add", str(plan.origins.path), str(plan.results), *paths])
    say(f"To share this: {command}\nAdd any code and data of your own, commit, and `dvc push`.")


def _was_trained(plan: Plan, run: Run) -> bool:
    """A job finds its run in the store when its source policy came out as it was before."""
    return plan.log(run).exists() and b"Training in" in plan.log(run).read_bytes()


def _snakemake(
    plan: Plan,
    products: Products,
    arguments: Sequence[str],
    lock: IO[bytes],
    tensorboard: bool,
    missing: list[Run],
    runs_alone: bool = False,
) -> None:
    logs = plan.results / "logs"
    logs.mkdir(parents=True, exist_ok=True)
    for folder in products.all:
        products.log(folder).unlink(missing_ok=True)
    targets = [str(plan.folder(run) / MANIFEST) for run in missing if runs_alone]
    command = [sys.executable, "-P", "-m", "carryover.workflow.snakemake_command", *targets]
    (scalars := ScalarCheck(plan)).update()
    if scalars.first_runs and not runs_alone:
        command += ["--prioritize", *scalars.first_runs]
    command += ["--snakefile", str(WORKFLOW / "Snakefile"), *arguments]
    variables = {
        STUDY_VARIABLE: str(plan.origins.path.absolute()),
        ONLY_VARIABLE: json.dumps(plan.only).encode().hex(),
        PREPARED_VARIABLE: "1",
    }
    if live := LiveCurves(plan, missing) if tensorboard else None:
        say(f"For live curves: {shlex.join(['tensorboard', '--logdir', str(live.folder)])}")
    with (logs / "snakemake.log").open("wb") as log:
        # Snakemake shares the lock, so that it holds even if this process alone is killed.
        process = subprocess.Popen(
            command, env=os.environ | variables, stderr=log, pass_fds=[lock.fileno()]
        )
        try:
            follow(process, plan, missing, live, scalars)
        except InputError:
            _stop(process)
            raise
        except KeyboardInterrupt:
            _stop(process)
            say("Interrupted. The same command resumes.")
            sys.exit(130)
        finally:
            if live:
                live.close()
    if process.returncode == 2:
        raise InputError(_tail(logs / "snakemake.log", 1).removeprefix("error: "))
    if process.returncode:
        _refuse_figures(plan, products)
        _report_failure(plan, products, missing)


def _stop(snakemake: "subprocess.Popen[bytes]") -> None:
    """Snakemake cancels a cluster's jobs, and waits for local ones: a terminal would stop those."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    snakemake.send_signal(signal.SIGINT)
    while snakemake.poll() is None:
        stop_jobs()
        with suppress(subprocess.TimeoutExpired):
            snakemake.wait(0.2)


def _refuse_figures(plan: Plan, products: Products) -> None:
    """Some bad input shows only in the runs, such as a scalar that none of them logged."""
    for label, folder in products.own_figures.items():
        log = products.log(folder)
        if (
            log.exists()
            and not (folder / MADE).exists()
            and (end := _tail(log, 1)).startswith("error: ")
        ):
            with plan.origins.error_context("", "figures", label):
                raise InputError(f"{end.removeprefix('error: ').rstrip('.')}. The runs are kept")


def _report_failure(plan: Plan, products: Products, missing: list[Run]) -> None:
    unfinished = [run for run in missing if not (plan.folder(run) / MANIFEST).exists()]
    logs = {run.name: plan.log(run) for run in unfinished}
    logs |= {products.log(p).stem: products.log(p) for p in products.all if not (p / MADE).exists()}
    failed = {name: log for name, log in logs.items() if log.exists()}
    failed = failed or {"Snakemake": plan.results / "logs/snakemake.log"}
    for place, (name, log) in enumerate(failed.items()):
        ending = f" It ends:\n{_tail(log, LOG_LINES)}\n" if place < SHOWN_FAILURES else ""
        if name in logs and b"error" not in log.read_bytes().lower():
            ending += "It shows no error: its process was killed, or ended itself with os._exit.\n"
        say(f"{name} failed. Its log is {log}.{ending}")
    finished = sum((plan.folder(run) / MANIFEST).exists() for run in plan.runs)
    raise RunError(
        f"{finished} of {count(len(plan.runs), 'run')} are finished and kept. The tables and "
        "figures were not updated. The same command goes on from here"
    )


def _tail(log: Path, lines: int) -> str:
    return "\n".join(log.read_text("utf-8", errors="replace").splitlines()[-lines:])
