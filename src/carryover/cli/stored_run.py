"""The settings of a stored run, for the commands that run its policy again."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from carryover.cli.terminal import warn
from carryover.errors import InputError, unknown
from carryover.hashing import digest, file_digest
from carryover.inputs.files import ModelFile
from carryover.shifts.settings import Robot
from carryover.simulation.checks.agreement import refuse_disagreement
from carryover.simulation.interface import interface_of
from carryover.store.folder import INTERFACE, MODEL_FILES, open_run
from carryover.study.builtin_tasks import BUILTIN_TASKS
from carryover.study.entries import builtin_task
from carryover.study.index import SOURCE
from carryover.study.load import load_study
from carryover.study.transfer import Task, TransferRun
from carryover.transfer.policies import read_policy
from carryover.workflow.checks.methods import refuse_misfit
from carryover.workflow.checks.tasks import scored_robot


def stored_transfer(folder: Path, task: str | None, study: Path | None) -> TransferRun:
    """The run's spec, on its own robot or on `task`. Only `study` can lead to code being run."""
    policy = read_policy(folder)
    try:
        # A policy runs without its method, whose settings may be those of another release.
        run = open_run(folder).json("spec.json")["run"] | {"method": {"kind": "zero-shot"}}
        spec = TransferRun.model_validate(run)
    except ValidationError as error:
        raise InputError(
            f"{folder} has settings unknown here. Upgrade carryover: {error}"
        ) from None
    label, method = folder.resolve().parent.parent.name, folder.resolve().parent.name
    part = load_study(study)[0].transfer if study else None
    tasks, found = part.tasks if part else {}, None
    if task == SOURCE and task not in tasks:
        own = stored_transfer(folder, None, study)
        return own.model_copy(update={"target": own.source})
    # A source run is filed under its robot's name, which is no task's.
    if method == SOURCE and (not task or (task == label and task not in tasks)):
        robots = dict.fromkeys(("source", "target"), _source_robot(spec.source, tasks, folder))
    elif task or study:
        found = _task(task or label, tasks)
        robots = {"source": found.source_robot, "target": found.target_robot}
        robots = {side: robot.with_history(spec.target.history) for side, robot in robots.items()}
    else:
        robots = {side: _stored_robot(getattr(spec, side), folder) for side in ("source", "target")}
    refuse_misfit(policy, robots["target"])
    if robots["target"].registered_by:
        refuse_disagreement(robots["target"])
    robots["target"] = scored_robot(robots["target"], found or open_run(folder))
    return spec.model_copy(update=robots)


def stored_interface(folder: Path) -> dict[str, Any]:
    """Returns the run's interface.json. For an old run it is made anew, where that is possible."""
    run = open_run(folder)
    stored = dict(run.json(INTERFACE)) if INTERFACE in run.checksums else {}
    if "format" in stored:
        return stored
    try:
        target = Robot.model_validate(run.json("spec.json")["run"]["target"])
        return interface_of(_stored_robot(target, folder))
    except (InputError, ValidationError):
        warn(
            "an earlier release wrote this run's metadata. It may misname clipped observations, "
            "and actions that are rescaled or are not torques or positions. Train it again"
            if stored
            else "this run does not describe its robot, so the file has no metadata. Train it again"
        )
        return stored


def _source_robot(stored: Robot, tasks: dict[str, Task], folder: Path) -> Robot:
    """A source run's robot, with the code and files of a task that has it as its source."""

    def identity(robot: Robot) -> tuple[Any, ...]:
        settings = robot.model_dump(mode="json", include={"name", "kwargs", "shifts"})
        return settings, robot.xml_file and robot.xml_file.digest

    for task in tasks.values():
        if identity(task.source_robot) == identity(stored):
            return task.source_robot.with_history(stored.history)
    return _stored_robot(stored, folder)


def _task(name: str, tasks: dict[str, Task]) -> Task:
    if name not in tasks and name not in BUILTIN_TASKS:
        message = unknown("task", name, {*tasks, *BUILTIN_TASKS})
        raise InputError(f"{message} For a study's own, give --study and --task")
    return tasks.get(name) or builtin_task(name)


def _stored_robot(robot: Robot, folder: Path) -> Robot:
    remedy = "Name a study that has it, with --study"
    if robot.registered_by:
        raise InputError(f"this run's robot needs the code {robot.registered_by.name}. {remedy}")
    if not robot.xml_file:
        return robot
    for name in (name for name in MODEL_FILES if (folder / name).is_file()):
        model = ModelFile.model_validate(ModelFile.find(name, folder))
        in_format_1 = digest(file_digest(folder / name).encode())
        if robot.xml_file.digest in (model.digest, in_format_1):
            return robot.model_copy(update={"xml_file": model})
    raise InputError(f"this run's robot is made of several files. {remedy}")
