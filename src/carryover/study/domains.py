"""A task's two domains: the source robot, and the target that a shift makes of it."""

from pathlib import Path
from typing import Any

from carryover.errors import InputError, unknown
from carryover.study.builtin_tasks import BUILTIN_TASKS
from carryover.study.document import Section, merged
from carryover.study.files import ModelFile, UserCode
from carryover.study.shift import Robot, Shift
from carryover.study.values import Spec

ROBOT_KEYS = ("kind", "xml_file")
"""Keys of a task's entry that become part of `robot`."""


class Domains(Spec):
    robot: Robot
    source: Shift = Shift()
    shift: Shift = Shift()

    @property
    def source_robot(self) -> Robot:
        return self.robot.shifted(self.source)

    @property
    def target_robot(self) -> Robot:
        return self.source_robot.shifted(self.shift)


def with_domains(label: str, entry: Section, folder: Path) -> dict[str, Any]:
    """A task's entry, laid over the built-in task that it names, with its files looked up."""
    for side in ("source", "shift"):
        _refuse_blanks(entry.get(side), (side,))
    if "kind" in entry or "robot" not in entry:
        kind = str(entry.get("kind", label))
        if kind not in BUILTIN_TASKS:
            message = unknown("built-in task", kind, BUILTIN_TASKS)
            raise InputError(f"{message} Or give it a `robot`.", ("kind",))
        entry = merged(BUILTIN_TASKS[kind], entry.without("kind"))
    elif entry.get("shift") is None:
        raise InputError("a task needs a `shift`. For a control, write `shift: {}`", ("shift",))
    name = entry["robot"]
    if not isinstance(name, str):
        raise InputError("must be a Gymnasium name, such as Hopper-v5", ("robot",))
    robot: dict[str, Any] = {"name": name.rpartition(":")[2]}
    if ":" in name:
        robot["registered_by"] = UserCode.named_in(entry, "robot", folder)
    if "xml_file" in entry:
        robot["xml_file"] = ModelFile.named_in(entry, "xml_file", folder)
    return dict(entry.without(*ROBOT_KEYS), robot=robot)


def _refuse_blanks(shift: Any, keys: tuple[str, ...]) -> None:
    for key, value in shift.items() if isinstance(shift, dict) else ():
        if value is None or value == {}:
            raise InputError("the value is missing. Give one, or remove the key", (*keys, key))
        _refuse_blanks(value, (*keys, key))
