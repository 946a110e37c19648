"""The robots of a task's entry: its built-in task laid under it, and its files looked up."""

from pathlib import Path
from typing import Any

from carryover.errors import InputError, unknown
from carryover.inputs.arguments import read_arguments
from carryover.inputs.files import ModelFile, UserCode
from carryover.inputs.values import refuse_unknown
from carryover.study.builtin_tasks import BUILTIN_TASKS
from carryover.study.document import Section, merged

ROBOT_KEYS = ("kind", "xml_file", "kwargs")
"""Keys of a task's entry that become part of `robot`."""
_TARGET_KEYS = ("robot", "xml_file", "kwargs")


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
    elif entry.get("shift") is None and not {"target", "logs"} & entry.keys():
        raise InputError(
            "a task needs a `shift` or a `target`, or `logs`. For a control, write `shift: {}`",
            ("shift",),
        )
    data = dict(entry.without(*ROBOT_KEYS), robot=named_robot(entry, folder))
    if "target" in entry:
        try:
            data["target"] = _target(entry, folder)
        except InputError as error:
            raise InputError(str(error), ("target", *error.setting)) from None
    return data


def _target(entry: Section, folder: Path) -> dict[str, Any]:
    written = entry["target"]
    if not isinstance(written, dict) or not written:
        raise InputError(
            "needs `robot`, `xml_file` or `kwargs`, as in `target: {xml_file: other.xml}`"
        )
    refuse_unknown(written, _TARGET_KEYS)
    return named_robot(merged(entry.only(_TARGET_KEYS), written), folder)


def named_robot(entry: Section, folder: Path) -> dict[str, Any]:
    name = entry["robot"]
    if not isinstance(name, str):
        raise InputError("must be a Gymnasium name, such as Hopper-v5", ("robot",))
    robot: dict[str, Any] = {"name": name.rpartition(":")[2]}
    if ":" in name:
        robot["registered_by"] = UserCode.named_in(entry, "robot", folder)
    if "xml_file" in entry:
        robot["xml_file"] = ModelFile.named_in(entry, "xml_file", folder)
    if "kwargs" in entry:
        robot["kwargs"] = read_arguments(entry["kwargs"])
    return robot


def _refuse_blanks(shift: Any, keys: tuple[str, ...]) -> None:
    for key, value in shift.items() if isinstance(shift, dict) else ():
        if value is None or value == {}:
            raise InputError("the value is missing. Give one, or remove the key", (*keys, key))
        _refuse_blanks(value, (*keys, key))
