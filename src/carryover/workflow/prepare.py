"""What happens before Snakemake decides what is missing."""

from collections.abc import Sequence
from typing import IO, NamedTuple

from carryover.store.locks import acquire
from carryover.store.store import Tell
from carryover.study.run import Run
from carryover.workflow.checks.figures import check_figures
from carryover.workflow.jobs.outcome import forget_job
from carryover.workflow.jobs.product import MADE
from carryover.workflow.ownership import claim_results, refuse_rival
from carryover.workflow.plan import Plan
from carryover.workflow.products import Products
from carryover.workflow.publish import mark_outdated
from carryover.workflow.reusable_runs import ReusableRuns, version_warnings


class Prepared(NamedTuple):
    plan: Plan
    products: Products
    lock: IO[bytes]
    missing: list[Run]


def lock_study(plan: Plan, tell: Tell, name: str = "lock") -> IO[bytes]:
    message = f"another command is running the study {plan.name!r}. Waiting for it to finish"
    return acquire(plan.build / name, lambda: tell(message))


def check_unless_built(plan: Plan, products: Products, tell: Tell) -> None:
    """A study whose tables exist has passed the checks, which take a second or more."""
    refuse_rival(plan)
    if not (products.tables / MADE).exists():
        from carryover.workflow.checks.study import check_study

        for warning in check_study(plan).warnings:
            tell(warning)
    elif not products.are_built:
        check_figures(plan)


def prepare(
    plan: Plan, products: Products, tell: Tell, retrain: Sequence[str] = ()
) -> ReusableRuns:
    """Restore the runs that exist, and write the others' jobs. The caller holds the lock."""
    reusable = ReusableRuns(plan, tell, retrain)
    claim_results(plan)
    for warning in version_warnings(reusable.found.values()):
        tell(warning)
    products.drop_stale(reusable.found)
    if not products.are_built:
        mark_outdated(plan)
        products.write_index()
    reusable.gather()
    for run in reusable.missing:
        forget_job(plan.log(run))
        plan.job_file(run).parent.mkdir(parents=True, exist_ok=True)
        plan.job(run).write(plan.job_file(run))
    return reusable
