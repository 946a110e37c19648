"""What happens before Snakemake decides what is missing."""

from collections.abc import Sequence
from typing import IO

from carryover.store.locks import acquire
from carryover.store.store import Tell
from carryover.workflow.ownership import claim_results, refuse_rival
from carryover.workflow.plan import Plan
from carryover.workflow.products import Products
from carryover.workflow.publish import mark_outdated
from carryover.workflow.reusable_runs import Inventory, format_notice, version_warnings


def lock_study(plan: Plan, tell: Tell, name: str = "lock") -> IO[bytes]:
    message = f"another command is running the study {plan.name!r}. Waiting for it to finish"
    return acquire(plan.build / name, lambda: tell(message))


def check_unless_built(plan: Plan, products: Products, tell: Tell) -> None:
    """A study whose tables exist has passed the checks, which take a second or more."""
    refuse_rival(plan)
    if not products.are_built:
        from carryover.workflow.checks.figures import check_paper
        from carryover.workflow.checks.study import check_study

        for warning in (*check_study(plan).warnings, *check_paper(plan)):
            tell(warning)


def prepare(plan: Plan, products: Products, tell: Tell, retrain: Sequence[str] = ()) -> Inventory:
    """Verify and restore the runs that exist, and order the others. The caller holds the lock."""
    inventory = Inventory(plan, tell, retrain)
    claim_results(plan)
    for warning in (
        *format_notice(plan, inventory.missing),
        *version_warnings(inventory.found.values()),
    ):
        tell(warning)
    products.drop_stale(inventory.found)
    if not products.are_built:
        mark_outdated(plan)
        products.write_index()
    inventory.gather()
    for run in inventory.missing:
        plan.log(run).unlink(missing_ok=True)
        plan.order_file(run).parent.mkdir(parents=True, exist_ok=True)
        plan.order(run).write(plan.order_file(run))
    return inventory
