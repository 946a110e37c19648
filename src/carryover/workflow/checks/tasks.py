"""The checks on a study's tasks that need a simulator."""

from carryover.errors import InputError
from carryover.fitting.simulator import fitted_robot
from carryover.shifts.settings import Fitted, Robot
from carryover.simulation.checks.agreement import refuse_disagreement
from carryover.simulation.checks.inspection import Inspection, inspect_tasks, refuse_inert
from carryover.store.folder import StoredRun
from carryover.study.origins import Origins
from carryover.study.transfer import Task, TransferPart
from carryover.transfer.experiment import FITTED, logs_of


def check_tasks(part: TransferPart, origins: Origins) -> dict[str, Inspection]:
    """What each task's shift changes. One that has no effect is refused."""
    inspections, found = inspect_tasks(part.tasks.values()), {}
    sound: set[str] = set()
    for label in part.tasks:
        with origins.error_context("transfer", "tasks", label):
            found[label] = next(inspections)
            _check_episodes(part.tasks[label], sound)
            try:
                _check_logs(part.tasks[label], sound)
            except InputError as error:
                raise InputError(str(error), ("logs",)) from None
    # One value of a sweep may change nothing: that is its control.
    live = {label.partition("@")[0] for label, one in found.items() if one.is_live}
    for label, inspection in found.items():
        if not part.tasks[label].is_control and label.partition("@")[0] not in live:
            with origins.error_context("transfer", "tasks", label):
                refuse_inert(inspection)
    return found


def _check_episodes(task: Task, sound: set[str]) -> None:
    target_keys = ("target",) if task.target else ()
    for robot, keys in ((task.source_robot, ()), (task.target_robot, target_keys)):
        if (settings := robot.model_dump_json()) not in sound:
            try:
                refuse_disagreement(robot)
            except InputError as error:
                raise InputError(str(error), (*keys, *error.setting)) from None
            sound.add(settings)


def _check_logs(task: Task, sound: set[str]) -> None:
    """The tasks of a sweep mostly share their logs, which are then read once."""
    if task.logs and (both := task.model_dump_json(include={"robot", "logs"})) not in sound:
        logs_of(task)
        sound.add(both)


def scored_robot(target: Robot, origin: Task | StoredRun) -> Robot:
    """`target`, as fitted if the task, or that of the stored run, has only `logs`."""
    if isinstance(origin, Task):
        logs = logs_of(origin) if origin.is_fitted else None
        return fitted_robot(target, logs) if logs else target
    stored = origin.json("result.json").get(FITTED)
    return target.model_copy(
        update={"fitted": Fitted.model_validate_json(stored) if stored else None}
    )
