"""The checks on a study's tasks that need a simulator."""

from dataclasses import replace

from carryover.errors import InputError
from carryover.fitting.settings import FitSettings
from carryover.fitting.stored import StoredFit
from carryover.hashing import store_root
from carryover.shifts.physics import Physics
from carryover.shifts.settings import Fitted, Robot
from carryover.simulation.checks.agreement import refuse_disagreement
from carryover.simulation.checks.inspection import (
    UNCHANGED,
    Inspection,
    inspect_tasks,
    refuse_inert,
)
from carryover.store.folder import StoredRun
from carryover.study.document import Origins, errors_under
from carryover.study.transfer import Task, TransferPart
from carryover.transfer.experiment import FITTED
from carryover.transfer.shared_fit import fitted_target, shared_fit, subject_in


def check_tasks(part: TransferPart, origins: Origins) -> dict[str, Inspection]:
    """What each task's shift changes. One that has no effect is refused."""
    inspections, found = inspect_tasks(part.tasks.values()), {}
    sound: set[str] = set()
    read: dict[str, list[str]] = {}
    for label in part.tasks:
        with origins.error_context("transfer", "tasks", label):
            found[label] = next(inspections)
            _check_episodes(part.tasks[label], sound)
            try:
                lifted = _check_logs(part.tasks[label], read)
            except InputError as error:
                is_setting = error.setting and error.setting[0] in FitSettings.model_fields
                keys = ("fit", *error.setting) if is_setting else ("logs",)
                raise InputError(str(error), keys) from None
            found[label] = replace(found[label], warnings=(*found[label].warnings, *lifted))
    # One value of a sweep may change nothing: that is its control.
    live = {label.partition("@")[0] for label, one in found.items() if one.is_live}
    for label, inspection in found.items():
        if label.partition("@")[0] in live:
            kept = (w for w in inspection.warnings if inspection.is_live or UNCHANGED not in w)
            found[label] = replace(inspection, warnings=tuple(kept))
        elif not part.tasks[label].is_control:
            with origins.error_context("transfer", "tasks", label):
                refuse_inert(inspection)
    return found


def _check_episodes(task: Task, sound: set[str]) -> None:
    target_keys = ("target",) if task.target else ()
    for robot, keys in ((task.source_robot, ()), (task.target_robot, target_keys)):
        if (settings := robot.model_dump_json()) not in sound:
            with errors_under(*keys):
                refuse_disagreement(robot)
            sound.add(settings)


def _check_logs(task: Task, read: dict[str, list[str]]) -> list[str]:
    """Returns warnings. The tasks of a sweep mostly share their logs, which are then read once."""
    if not task.logs:
        return []
    if (both := task.model_dump_json(include={"robot", "logs", "fit"})) not in read:
        subject = subject_in(task)
        subject.freedom(Physics(subject.model))
        _ = subject.log
        read[both] = subject.lifted_limits()
    return read[both]


def scored_robot(target: Robot, origin: Task | StoredRun) -> Robot:
    """`target`, as fitted if the task, or that of the stored run, has only `logs`."""
    if isinstance(origin, StoredRun):
        stored = origin.json("result.json").get(FITTED)
        return target.model_copy(update={"fitted": stored and Fitted.model_validate_json(stored)})
    if not origin.is_fitted:
        return target
    folder = shared_fit(origin, subject_in(origin), store_root())
    return fitted_target(target, StoredFit.read(folder))
