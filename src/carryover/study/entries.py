"""From one labelled entry of a study file to its typed settings: a task, a family or a method."""

from pathlib import Path
from typing import Any, TypeVar, cast

from carryover.errors import InputError, unknown
from carryover.inputs.arguments import read_arguments
from carryover.inputs.files import (
    CODE_NAME,
    DataFile,
    FitFolder,
    Located,
    LogFile,
    ModelFile,
    PolicyFile,
    RunFolder,
    UserCode,
    UserFile,
)
from carryover.inputs.values import refuse_unknown
from carryover.learners.registry import LEARNERS, settings_class
from carryover.matrixrl.family_settings import FAMILY_KINDS, FamilySettings
from carryover.matrixrl.settings import METHOD_KINDS, MetaMethod
from carryover.study.builtin_tasks import BUILTIN_TASKS
from carryover.study.document import Section, errors_under, merged
from carryover.study.methods import BUILTIN_METHODS, Settings, UserMethod, settings_of
from carryover.study.transfer import MethodEntry, Task

TASK_SHARED_KEYS = (
    *("source_steps", "source_method", "target_steps", "learner", *LEARNERS),
    *("evaluation", "history"),
)
_METHOD_OVERRIDES = ("target_steps", "learner", *LEARNERS, "history")

FAMILY_EPISODES = 20
"""The default on a target with ranges, where each episode has another robot."""

T = TypeVar("T")
File = TypeVar("File", bound=UserFile)


def task(label: str, entry: Section, folder: Path) -> Task:
    derived = {"is_fitted", "learner_is_open", "is_scored_on_source"}
    derived |= {"method_defaults", "method_settings"}
    refuse_unknown(entry, [*(Task.model_fields.keys() - derived), *ROBOT_KEYS])
    data = with_domains(label, entry, folder)
    robot = data["robot"]
    data |= _with_defaults("" if "registered_by" in robot else robot["name"], data)
    if "source_policy" in entry:
        if entry.get("source_method") is not None:
            raise InputError(
                "this task also has a `source_method`, which would train another source policy. "
                "Remove one, or give this task `source_method: null`",
                ("source_policy",),
            )
        data["source_policy"] = _source_policy(entry, folder)
    for key in ("source_normaliser", "source_actions"):
        if key in entry and not isinstance(data.get("source_policy"), PolicyFile):
            message = "this goes with a `source_policy` that is an .onnx or .zip file. Remove it"
            raise InputError(message, (key,))
    if str(entry.get("source_normaliser", "")).lower() in ("none", "false"):
        data["source_normaliser"] = False
    elif "source_normaliser" in entry:
        data["source_normaliser"] = DataFile.named_in(entry, "source_normaliser", folder)
    if "logs" in entry:
        data["logs"] = _logs(entry, folder)
        if data.get("shift") is None and "target" not in data:
            data |= {"is_fitted": True, "shift": {}}
    if "fit" in entry:
        data["fit"] = _fit(entry, folder)
    if isinstance(methods := entry.get("methods"), dict):
        data |= {"methods": list(methods), "method_settings": _method_settings(methods)}
    found = Task.model_validate(data | {"files": _files(data, folder)})
    if found.target_robot.has_ranges and "episodes" not in found.evaluation.model_fields_set:
        evaluation = found.evaluation.model_copy(update={"episodes": FAMILY_EPISODES})
        return found.model_copy(update={"evaluation": evaluation})
    return found


def _with_defaults(robot: str, data: dict[str, Any]) -> dict[str, Any]:
    """Lays each learner's written settings over the robot's defaults.

    `method_defaults` gets the defaults for each kind of method that the task does not override.
    """
    found: dict[str, Any] = {"method_defaults": {}}
    for name in LEARNERS:
        settings, written = settings_class(name), data.get(name, {})
        found[name] = merged(settings.robot_defaults.get(robot, {}), written)
        if isinstance(written, dict) and robot in settings.method_defaults:
            found["method_defaults"][name] = {
                kind: {key: value for key, value in tuned.items() if key not in written}
                for kind, tuned in settings.method_defaults[robot].items()
            }
    return found


def _method_settings(methods: dict[str, Any]) -> dict[str, Any] | None:
    """The hyperparameters under a task's `methods`, by method and learner."""
    found = {}
    for label, written in methods.items():
        if written is None:
            continue
        if not (isinstance(written, dict) and written.keys() <= {*LEARNERS}):
            raise InputError(
                "a task can set only a method's hyperparameters, as in `{ppo: {learning_rate: "
                "1e-3}}`. Write its other settings under `transfer.methods`",
                ("methods", label),
            )
        with errors_under("methods", label):
            found[label] = {name: _checked(name, written[name]) for name in written}
    return found or None


def _source_policy(entry: Section, folder: Path) -> Located:
    text = str(entry["source_policy"])
    path, kind = folder / text, cast(type[Located], RunFolder)
    if path.suffix.lower() in (".onnx", ".zip") and not path.is_dir():
        kind = PolicyFile
    elif path.is_file():
        message = (
            "must be a run's folder, an .onnx file, a .zip of Stable-Baselines3 or module:name"
        )
        raise InputError(message, ("source_policy",))
    elif CODE_NAME.fullmatch(text) and not path.exists():
        kind = UserCode
    return kind.named_in(entry, "source_policy", folder)


def builtin_task(name: str) -> Task:
    return task(name, Section(), Path())


def transfer_method(label: str, entry: Section, folder: Path) -> MethodEntry:
    kind, options = entry.get("kind"), entry.without(*_METHOD_OVERRIDES, "files")
    if isinstance(kind, str) and ":" in kind:
        code = UserCode.named_in(entry, "kind", folder)
        settings: Settings = UserMethod(code=code, options=options.without("kind"))
    else:
        hint = "For your own, write `kind: module:Class`."
        typed = settings_of(_kind("method", label, entry, {k: k for k in BUILTIN_METHODS}, hint))
        refuse_unknown(entry, [*typed.model_fields, *_METHOD_OVERRIDES, "files"])
        settings = typed.model_validate(options)
    fields = {"settings": settings, "files": _files(entry, folder), **entry.only(_METHOD_OVERRIDES)}
    method = MethodEntry.model_validate(fields)
    checked = {name: _checked(name, written) for name, written in method.overrides.items()}
    return method.model_copy(update=checked)


def _checked(learner: str, written: Any) -> dict[str, Any]:
    """Validates a method's settings for `learner`, and returns only those that it wrote."""
    task = Task.model_validate({"robot": {"name": ""}, learner: written})
    return dict(getattr(task, learner).model_dump(mode="json", exclude_unset=True))


def family(label: str, entry: Section, folder: Path) -> FamilySettings:
    kind = _kind("family", label, entry, FAMILY_KINDS)
    return kind.model_validate({"kind": label, **entry}, context={"folder": folder})


def meta_method(label: str, entry: Section, folder: Path) -> MetaMethod:
    return _kind("method", label, entry, METHOD_KINDS).model_validate(entry)


def _kind(what: str, label: str, entry: Section, kinds: dict[str, T], hint: str = "") -> T:
    name = str(entry.get("kind", label))
    if name not in kinds:
        raise InputError(f"{unknown(what, name, kinds)} {hint}".strip(), ("kind",))
    return kinds[name]


def _fit(entry: Section, folder: Path) -> Any:
    if "logs" not in entry:
        raise InputError("these settings are for a task's `logs`. Add those", ("fit",))
    if not isinstance(written := entry["fit"], dict):
        return written
    with errors_under("fit"):
        return written | {
            "test": _named_files(LogFile, written, "test", folder, "walk.csv"),
            "prior": _named_files(FitFolder, written, "prior", folder, "robot-1"),
        }


def _logs(entry: Section, folder: Path) -> list[LogFile]:
    if not (logs := _named_files(LogFile, entry, "logs", folder, "walk.csv")):
        raise InputError("must be a list of paths, such as [walk.csv]", ("logs",))
    return logs


def _files(entry: dict[str, Any], folder: Path) -> list[UserFile]:
    return _named_files(UserFile, entry, "files", folder, "data/prior.npz")


def _named_files(
    kind: type[File], entry: dict[str, Any], key: str, folder: Path, example: str
) -> list[File]:
    names = written if isinstance(written := entry.get(key, []), list) else [written]
    if not all(isinstance(name, str) and name for name in names):
        raise InputError(f"must be a list of paths, such as [{example}]", (key,))
    return [kind.named_in({key: name}, key, folder) for name in names]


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
        with errors_under("target"):
            data["target"] = _target(entry, folder)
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
