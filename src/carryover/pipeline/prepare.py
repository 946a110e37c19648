"""What happens before Snakemake decides what is missing."""

from collections.abc import Sequence
from typing import IO

from carryover.pipeline.inventory import Inventory, drop_stale_builds, matching, version_warnings
from carryover.pipeline.plan import Plan
from carryover.pipeline.publish import is_built, mark_outdated
from carryover.runs.keys import Run
from carryover.runs.locks import acquire
from carryover.runs.store import Tell


def lock_study(plan: Plan, tell: Tell, name: str = "lock") -> IO[bytes]:
    message = f"another command is running the study {plan.name!r}. Waiting for it to finish"
    return acquire(plan.build / name, lambda: tell(message))


def check_unless_built(plan: Plan, tell: Tell) -> None:
    """A study whose tables exist has passed the checks, which take a second or more."""
    if not is_built(plan):
        from carryover.pipeline.checks import check_study

        for warning in check_study(plan).warnings:
            tell(warning)


def prepare(plan: Plan, tell: Tell, retrain: Sequence[str] = ()) -> list[Run]:
    """Verify and restore the runs that exist, under the study's lock. Gives those left to train."""
    inventory = Inventory(plan, tell)
    inventory.discard(matching(plan, retrain))
    found, missing = inventory.gather()
    for warning in version_warnings(found):
        tell(warning)
    drop_stale_builds(plan, found, complete=not missing)
    for run in missing:
        plan.log(run).unlink(missing_ok=True)
    if not is_built(plan):
        mark_outdated(plan)
        plan.write_index()
    return missing
