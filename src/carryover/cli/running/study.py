"""Running a study through Snakemake, or saying what that would do."""

import os
import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from carryover.cli.running.snakemake import call_snakemake
from carryover.cli.terminal import count, duration, print_table, say, warn
from carryover.workflow.jobs.outcome import TRAINED, read_outcome
from carryover.workflow.live_curves import require_tensorboard
from carryover.workflow.plan import Plan
from carryover.workflow.prepare import check_unless_built, lock_study, prepare
from carryover.workflow.products import Products
from carryover.workflow.publish import publish, published_warnings, refuse_changed, warn_if_edited
from carryover.workflow.reusable_runs import ReusableRuns
from carryover.workflow.reuse_option import reuse


def explain(plan: Plan, retrain: Sequence[str], kept: Sequence[str]) -> None:
    check_unless_built(plan, Products(plan), warn)
    plan.matching(kept, "--reuse")
    reusable = ReusableRuns(plan, warn, retrain)
    runs = sorted(reusable.missing, key=lambda run: run.name)
    print_table((run.name, reusable.reason(run)) for run in runs)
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
        reusable = prepare(plan, products, warn, retrain)
        missing, arguments = (
            reusable.missing,
            [*(["--cores", str(cores)] if cores else []), *extra],
        )
        snakemake = partial(call_snakemake, plan, products, arguments, lock, tensorboard)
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
            trained = sum(read_outcome(plan.log(run))[0] == TRAINED for run in missing)
            publish(plan, products, warn)
            if is_working:
                warn_if_edited(plan, warn)
            for warning in published_warnings(products):
                warn(warning)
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
