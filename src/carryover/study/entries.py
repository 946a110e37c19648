"""From one labelled entry of a study file to its typed settings."""

from pathlib import Path
from typing import Any, TypeVar

from carryover.errors import InputError, unknown
from carryover.study import meta
from carryover.study.builtin_tasks import BUILTIN_TASKS
from carryover.study.document import Section, merged
from carryover.study.files import CODE_NAME, Located, ModelFile, RunFolder, UserCode
from carryover.study.methods import BUILTIN_METHODS, UserMethod
from carryover.study.ppo import PPO, ROBOT_DEFAULTS
from carryover.study.transfer import MethodEntry, Task
from carryover.study.values import refuse_unknown

TASK_SHARED_KEYS = ("source_steps", "target_steps", "ppo", "evaluation")
_METHOD_OVERRIDES = ("target_steps", "ppo")

T = TypeVar("T")


def task(label: str, entry: Section, folder: Path) -> Task:
    refuse_unknown(entry, [*Task.model_fields, "kind", "xml_file"])
    for side in ("source", "shift"):
        _refuse_blanks(entry.get(side), (side,))
    if "kind" in entry or "robot" not in entry:
        builtin = _kind("built-in task", label, entry, BUILTIN_TASKS, "Or give it a `robot`.")
        entry = merged(builtin, entry.without("kind"))
    elif entry.get("shift") is None:
        raise InputError("a task needs a `shift`. For a control, write `shift: {}`", ("shift",))
    name = entry["robot"]
    if not isinstance(name, str):
        raise InputError("must be a Gymnasium name, such as Hopper-v5", ("robot",))
    robot: dict[str, Any] = {"name": name.rpartition(":")[2]}
    if ":" in name:
        robot["registered_by"] = _find(UserCode, entry, "robot", folder)
    if "xml_file" in entry:
        robot["xml_file"] = _find(ModelFile, entry, "xml_file", folder)
    data = dict(entry.without("xml_file"), robot=robot)
    data["ppo"] = merged(ROBOT_DEFAULTS.get(name, {}), entry.get("ppo", {}))
    if "source_policy" in entry:
        text = str(entry["source_policy"])
        is_code = CODE_NAME.fullmatch(text) and not (folder / text).exists()
        kind = UserCode if is_code else RunFolder
        data["source_policy"] = _find(kind, entry, "source_policy", folder)
    return Task.model_validate(data)


def builtin_task(name: str) -> Task:
    return task(name, Section(), Path())


def transfer_method(label: str, entry: Section, folder: Path) -> MethodEntry:
    own, kind = entry.without(*_METHOD_OVERRIDES), entry.get("kind")
    if isinstance(kind, str) and ":" in kind:
        written = {"code": _find(UserCode, entry, "kind", folder), "options": own.without("kind")}
        settings: Any = UserMethod.model_validate(written)
    else:
        hint = "For your own, write `kind: module:Class`."
        kind = _kind("method", label, entry, BUILTIN_METHODS, hint)
        refuse_unknown(entry, [*kind.model_fields, *_METHOD_OVERRIDES])
        settings = kind.model_validate(own)
    method = MethodEntry.model_validate({"settings": settings, **entry.only(_METHOD_OVERRIDES)})
    # As a task's, so that errors point into `ppo`; only what is written overrides the task.
    checked = Task.model_validate({"robot": {"name": ""}, "ppo": method.ppo}).ppo
    overrides = checked.model_dump(mode="json", include=set(method.ppo) & set(PPO.model_fields))
    return method.model_copy(update={"ppo": overrides})


def family(label: str, entry: Section, folder: Path) -> meta.Family:
    kind = _kind("family", label, entry, meta.FAMILY_KINDS)
    return kind.model_validate({"kind": label, **entry}, context={"folder": folder})


def meta_method(label: str, entry: Section, folder: Path) -> meta.MetaMethod:
    return _kind("method", label, entry, meta.METHOD_KINDS).model_validate(entry)


def _find(kind: type[Located], entry: Section, key: str, folder: Path) -> Located:
    try:
        return kind.model_validate(kind.find(str(entry[key]), folder.absolute()))
    except InputError as error:
        raise InputError(str(error), (key,)) from None


def _kind(what: str, label: str, entry: Section, kinds: dict[str, T], hint: str = "") -> T:
    name = str(entry.get("kind", label))
    if name not in kinds:
        raise InputError(f"{unknown(what, name, kinds)} {hint}".strip(), ("kind",))
    return kinds[name]


def _refuse_blanks(shift: Any, keys: tuple[str, ...]) -> None:
    for key, value in shift.items() if isinstance(shift, dict) else ():
        if value is None or value == {}:
            raise InputError("the value is missing. Give one, or remove the key", (*keys, key))
        _refuse_blanks(value, (*keys, key))
