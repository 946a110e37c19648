"""The checks on a study's tasks that need a simulator."""

from carryover.envs.inspection import Inspection, inspect_tasks, refuse_inert
from carryover.study.load import Origins
from carryover.study.transfer import TransferPart


def check_tasks(part: TransferPart, origins: Origins) -> dict[str, Inspection]:
    """What each task's shift changes. One that has no effect is refused."""
    inspections, found = inspect_tasks(part.tasks.values()), {}
    for label in part.tasks:
        with origins.error_context("transfer", "tasks", label):
            found[label] = next(inspections)
    # One value of a sweep may change nothing: that is its control.
    live = {label.partition("@")[0] for label, one in found.items() if one.is_live}
    for label, inspection in found.items():
        if not part.tasks[label].is_control and label.partition("@")[0] not in live:
            with origins.error_context("transfer", "tasks", label):
                refuse_inert(inspection)
    return found
