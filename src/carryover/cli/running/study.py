"""Running a study through Snakemake, or saying what that would do."""

import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial

from carryover.cli.running.snakemake import call_snakemake
from carryover.cli.terminal import count, duration, print_table, say, warn
from carryover.errors import RunError
from carryover.study.run import Run
from carryover.workflow.jobs.outcome import TRAINED, read_outcome
from carryover.workflow.jobs.product import ANSWER
from carryover.workflow.live_curves import require_tensorboard
from carryover.workflow.ownership import claim_results
from carryover.workflow.plan import RETRAINING, Plan
from carryover.workflow.prepare import (
    Pending,
    check_unless_built,
    finish,
    gather,
    lock_study,
    prepare,
    with_later_stages,
)
from carryover.workflow.products import Products
from carryover.workflow.publish import published_warnings
from carryover.workflow.reusable_runs import ReusableRuns
from carryover.workflow.reuse_option import reuse
from carryover.workflow.stages import RunsLeft, replay, runs_left


def explain(plans: Sequence[Plan], retrain: Sequence[str], kept: Sequence[str]) -> None:
    """A run that several studies have is listed once."""
    rows: list[tuple[str, str]] = []
    missing: dict[str, Run] = {}
    every: set[str] = set()
    later = []
    for plan in plans:
        check_unless_built(plan, Products(plan), warn)
        plan.matching(kept, "--reuse")
        reusable = replay(plan, warn, retrain)
        every |= {run.key if plans[1:] else run.path for run in reusable.plan.runs}
        place = f"{plan.name}/" if len(plans) > 1 else ""
        runs = sorted((r for r in reusable.missing if r.key not in missing), key=lambda r: r.name)
        rows += [(f"{place}{run.name}", reusable.reason(run)) for run in runs]
        missing |= {run.key: run for run in runs}
        if reusable.plan.is_open:
            later.append(f"{plan.name}: {cost_range(runs_left(reusable))}")
    print_table(rows)
    seconds = sum(run.seconds for run in missing.values())
    cost = f", roughly {duration(seconds)} of one core" if rows else ""
    fewer = " --reuse may keep some of them." if kept and rows else ""
    print(f"{len(rows)} of {count(len(every), 'run')} would train{cost}.{fewer}")
    for line in later:
        print(line)


def cost_range(left: RunsLeft) -> str:
    """A sentence on what is left of a study whose results decide its later runs."""
    least, most = (duration(sum({r.key: r.seconds for r in runs}.values())) for runs in left)
    if len(left.least) == len(left.most):
        return f"{count(len(left.most), 'run')} must still train: roughly {most} of one core."
    return (
        f"{len(left.least)} to {count(len(left.most), 'run')} are left to train, depending on "
        f"the results: roughly {least} to {most} of one core."
    )


def run_studies(
    plans: Sequence[Plan],
    cores: int | None = None,
    retrain: Sequence[str] = (),
    kept: Sequence[str] = (),
    extra: Sequence[str] = (),
    tensorboard: bool = False,
) -> None:
    """Bring the results of all `plans` up to date, with one call of Snakemake or none.

    `retrain` and `kept` are the patterns of `--retrain` and `--reuse`. `extra` goes to Snakemake.
    """
    if tensorboard:
        require_tensorboard()
    with ExitStack() as stack:
        studies, locks = [], []
        for plan in plans:
            check_unless_built(plan, products := Products(plan), warn)
            plan.matching(kept, "--reuse")
            if plan.whole:
                every = count(len(plan.whole.runs), "run")
                say(f"--only chooses {len(plan.runs)} of the study's {every}.")
            locks.append(stack.enter_context(lock_study(plan, say)))
            studies.append(prepare(plan, products, warn, retrain))
        arguments = [*(["--cores", str(cores)] if cores else []), *extra]
        snakemake = partial(
            call_snakemake, locks=locks, arguments=arguments, tensorboard=tensorboard, cores=cores
        )
        for place, plan in enumerate(plans if kept else ()):
            others = {run.path for run in plan.matching(retrain, "--retrain", plan.possible_runs)}
            study = studies[place]
            if plan.has_stages:  # The runs to keep are those of the last published stage.
                study = gather(ReusableRuns(plan, warn), Products(plan))
            reuse(plan, kept, others, partial(_train, snakemake, study), say)
            if plan.has_stages:
                claim_results((reusable := replay(plan, warn, remembers=True)).plan)
                studies[place] = gather(reusable, Products(reusable.plan))
        left = [study.without_finished() for study in studies]
        if not ((first := left[0]).plan.study.transfer or first.plan.study.meta):
            if first.missing:
                _train(snakemake, first, first.missing)
            (first.plan.build / RETRAINING).unlink(missing_ok=True)
            print(f"{_trained(first.plan)} trained. Source policies alone get no tables or report.")
            return
        if len(studies) > 1:
            seconds = {run.key: run.seconds for study in left for run in study.missing}
            cost = duration(sum(seconds.values()))
            say(f"{len(studies)} studies have {len(seconds)} runs to train: {cost} of one core.")
        if extra or any(study.stale for study in studies):
            snakemake(left)
        for study in map(with_later_stages, studies):
            if finish(study, warn):
                _say_finished(study.plan, study.products, with_answer=len(studies) == 1)
            elif not extra:  # With arguments of its own, Snakemake may have had less to do.
                raise RunError(f"Snakemake left {study.plan.results} unfinished. Run it again")


def _train(snakemake: Callable[..., None], study: Pending, runs: list[Run]) -> None:
    snakemake([study._replace(missing=runs)], runs_alone=True)


def _trained(plan: Plan) -> int:
    return sum(read_outcome(plan.manifest(run))[0] == TRAINED for run in plan.runs)


def _say_finished(plan: Plan, products: Products, with_answer: bool) -> None:
    for warning in published_warnings(products):
        warn(warning)
    if with_answer:
        answer, encoding = (products.page / ANSWER).read_text("utf-8"), sys.stdout.encoding
        print(answer.replace("\N{MINUS SIGN}", "-").encode(encoding, "replace").decode(encoding))
    scope = " It covers only the runs that --only chose." if plan.only else ""
    trained, page = _trained(plan), plan.results / "report.html"
    print(f"{trained} trained, {len(plan.runs) - trained} reused. See {page}{scope}")
