"""carryover train"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated

import typer

from carryover.cli.terminal import StudyFile, reporting_errors, say, warn
from carryover.errors import InputError, unknown


def train(
    study: StudyFile,
    task: Annotated[str, typer.Option(help="A task or family of the study.")],
    method: Annotated[str, typer.Option(help="A method of the study, or `source`.")],
    seed: Annotated[int | None, typer.Option(help="Default: the study's first.")] = None,
    retrain: Annotated[bool, typer.Option("--retrain", help="Even if it is finished.")] = False,
) -> None:
    """Do one run in this process, where a debugger works. `carryover run` then reuses it."""
    from carryover.store.store import Store, remove_run
    from carryover.study.index import SOURCE
    from carryover.workflow.jobs.run import obtain
    from carryover.workflow.ownership import claim_results
    from carryover.workflow.plan import make_plan
    from carryover.workflow.prepare import check_unless_built, lock_study
    from carryover.workflow.processes import in_processes
    from carryover.workflow.products import Products
    from carryover.workflow.reusable_runs import ReusableRuns
    from carryover.workflow.stages import replay

    plan = make_plan(study)
    if plan.study.tunes:
        plan = replay(plan, warn).plan
        if not plan.decided.winners and any(method == one.base for one in plan.study.tuned):
            example = next(one.label for one in plan.study.tuned if one.base == method)
            raise InputError(
                f"{method!r} has no winner yet. Run the study, or name a candidate: {example}"
            )
    every = plan.with_every_seed()
    runs = every.runs
    if method == SOURCE:
        task = next((r.lineage[0].task for r in runs if r.task == task and r.source), task)
    if seed is None:
        is_trial = any(method == one.label for one in plan.study.tuned)
        seed = (plan.study.tuning_seeds if is_trial else plan.study.seeds)[0]
    for what, wanted in (("task", task), ("method", method), ("seed", seed)):
        present = {str(getattr(run.entry, what)) for run in runs}
        if not (runs := [run for run in runs if getattr(run.entry, what) == wanted]):
            raise InputError(f"in {study}: {unknown(what, str(wanted), present)}")

    def apart(function: Callable[..., object], *arguments: object) -> None:
        """The run must find this process as a job does, with no user's module loaded."""
        if status := in_processes([partial(reporting_errors()(function), *arguments)])[0]:
            raise typer.Exit(max(status, 1))

    apart(check_unless_built, plan, Products(plan), warn)
    if plan.has_stages:  # No stage may have asked for this seed yet.
        plan = replace(plan, runs=every.with_sources(runs))
    with lock_study(plan, say):
        claim_results(plan)
        store, reusable = Store.default(), ReusableRuns(plan, warn)
        reusable.gather()
        for run in runs:
            for source in (each for each in run.lineage[:-1] if each in reusable.missing):
                say(f"Source policy: {source.name}")
                apart(obtain, plan.job(source), store, say)
            # Beside a finished run, a checkpoint is that of an interrupted --retrain.
            if retrain and run in reusable.missing:
                with store.lock(run.key, partial(say, f"Waiting for {run.name}.")):
                    remove_run(store.partial(run.key))
            if retrain or run in reusable.missing:
                obtain(plan.job(run), store, say, retrain)
            else:
                say(f"{run.name} is finished already. --retrain trains it again.")
            print(plan.folder(run))
