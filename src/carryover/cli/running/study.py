"""Running a study through Snakemake, or saying what that would do."""

import os
import shlex
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from carryover.cli.running.snakemake import call_snakemake
from carryover.cli.terminal import count, duration, print_table, say, warn
from carryover.study.run import Run
from carryover.workflow.jobs.outcome import TRAINED, read_outcome
from carryover.workflow.live_curves import require_tensorboard
from carryover.workflow.plan import RETRAINING, Plan
from carryover.workflow.prepare import Prepared, check_unless_built, lock_study, prepare
from carryover.workflow.products import Products
from carryover.workflow.publish import publish, published_warnings, refuse_changed, warn_if_edited
from carryover.workflow.reusable_runs import ReusableRuns
from carryover.workflow.reuse_option import reuse
from carryover.workflow.speed import seconds_here


def explain(plans: Sequence[Plan], retrain: Sequence[str], kept: Sequence[str]) -> None:
    """A run that several studies have is listed once."""
    rows: list[tuple[str, str]] = []
    missing: dict[str, Run] = {}
    for plan in plans:
        check_unless_built(plan, Products(plan), warn)
        plan.matching(kept, "--reuse")
        reusable, place = ReusableRuns(plan, warn, retrain), f"{plan.name}/" * (len(plans) > 1)
        runs = sorted((r for r in reusable.missing if r.key not in missing), key=lambda r: r.name)
        rows += [(f"{place}{run.name}", reusable.reason(run)) for run in runs]
        missing |= {run.key: run for run in runs}
    print_table(rows)
    seconds = sum(seconds_here(list(missing.values())))
    cost = f", roughly {duration(seconds)} of one core" if rows else ""
    fewer = " --reuse may keep some of them." if kept and rows else ""
    every = {run.key for plan in plans for run in plan.runs} if plans[1:] else plans[0].runs
    print(f"{len(rows)} of {count(len(every), 'run')} would train{cost}.{fewer}")


def run_studies(
    plans: Sequence[Plan],
    cores: int | None = None,
    retrain: Sequence[str] = (),
    kept: Sequence[str] = (),
    extra: Sequence[str] = (),
    tensorboard: bool = False,
) -> None:
    """All of `plans` are one DAG."""
    if tensorboard:
        require_tensorboard()
    with ExitStack() as stack:
        studies = [_prepared(plan, retrain, kept, stack) for plan in plans]
        arguments = [*(["--cores", str(cores)] if cores else []), *extra]
        snakemake = partial(
            call_snakemake, arguments=arguments, tensorboard=tensorboard, cores=cores
        )
        for study in studies if kept else ():
            others = {run.path for run in study.plan.matching(retrain, "--retrain")}
            reuse(study.plan, kept, others, partial(_train, snakemake, study), say)
        if not ((first := studies[0]).plan.study.transfer or first.plan.study.meta):
            if first.missing:
                _train(snakemake, first, first.missing)
            (first.plan.build / RETRAINING).unlink(missing_ok=True)
            print(f"{len(first.missing)} trained. Source policies alone get no tables or report.")
            return
        working = [bool(extra) or not study.products.are_built for study in studies]
        if studies[1:]:
            missing = {run.key: run for study in studies for run in study.missing}
            cost = duration(sum(seconds_here(list(missing.values()))))
            say(f"{len(studies)} studies have {len(missing)} runs to train: {cost} of one core.")
        if any(working):
            snakemake(studies)
        # With arguments of its own, Snakemake may have been asked for something else.
        for study, has_worked in zip(studies, working, strict=True):
            if study.products.are_built:
                _finish(study, has_worked)


def _prepared(
    plan: Plan, retrain: Sequence[str], kept: Sequence[str], stack: ExitStack
) -> Prepared:
    check_unless_built(plan, products := Products(plan), warn)
    plan.matching(kept, "--reuse")
    if plan.whole:
        say(f"--only chooses {len(plan.runs)} of the study's {count(len(plan.whole.runs), 'run')}.")
    lock = stack.enter_context(lock_study(plan, say))
    return Prepared(plan, products, lock, prepare(plan, products, warn, retrain).missing)


def _train(snakemake: Callable[..., None], study: Prepared, runs: list[Run]) -> None:
    snakemake([study._replace(missing=runs)], runs_alone=True)


def _finish(study: Prepared, has_worked: bool) -> None:
    plan, products, _, missing = study
    if has_worked:
        refuse_changed(plan, warn)
    trained = sum(read_outcome(plan.log(run))[0] == TRAINED for run in missing)
    publish(plan, products, warn)
    if has_worked:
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
