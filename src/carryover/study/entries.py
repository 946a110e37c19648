"""From one labelled entry of a study file to its typed settings."""

from pathlib import Path
from typing import Any, TypeVar, cast

from carryover.errors import InputError, unknown
from carryover.inputs.files import (
    CODE_NAME,
    DataFile,
    FitFolder,
    Located,
    LogFile,
    PolicyFile,
    RunFolder,
    UserCode,
    UserFile,
)
from carryover.inputs.values import refuse_unknown
from carryover.learners.registry import LEARNERS, settings_class
from carryover.matrixrl.family_settings import FAMILY_KINDS, Family
from carryover.matrixrl.settings import METHOD_KINDS, MetaMethod
from carryover.study.document import Section, merged
from carryover.study.methods import BUILTIN_METHODS, Settings, UserMethod, settings_of
from carryover.study.robots import ROBOT_KEYS, with_domains
from carryover.study.transfer import MethodEntry, Task

TASK_SHARED_KEYS = ("source_steps", "target_steps", "learner", *LEARNERS, "evaluation", "history")
_METHOD_OVERRIDES = ("target_steps", "learner", *LEARNERS, "history")

FAMILY_EPISODES = 20
"""The default on a target with ranges, where each episode has another robot."""

T = TypeVar("T")
File = TypeVar("File", bound=UserFile)


def task(label: str, entry: Section, folder: Path) -> Task:
    derived = {"is_fitted", "learner_is_open", "method_defaults"}
    refuse_unknown(entry, [*(Task.model_fields.keys() - derived), *ROBOT_KEYS])
    data = with_domains(label, entry, folder)
    robot = data["robot"]
    data |= _with_defaults("" if "registered_by" in robot else robot["name"], data)
    if "source_policy" in entry:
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
    found = Task.model_validate(data | {"files": _files(data, folder)})
    if found.target_robot.has_ranges and "episodes" not in found.evaluation.model_fields_set:
        evaluation = found.evaluation.model_copy(update={"episodes": FAMILY_EPISODES})
        return found.model_copy(update={"evaluation": evaluation})
    return found


def _with_defaults(robot: str, data: dict[str, Any]) -> dict[str, Any]:
    """Each learner's settings over the robot's defaults, and those that remain for its methods."""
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
    kind, own = entry.get("kind"), entry.without(*_METHOD_OVERRIDES, "files")
    if isinstance(kind, str) and ":" in kind:
        code = UserCode.named_in(entry, "kind", folder)
        settings: Settings = UserMethod(code=code, options=own.without("kind"))
    else:
        hint = "For your own, write `kind: module:Class`."
        typed = settings_of(_kind("method", label, entry, {k: k for k in BUILTIN_METHODS}, hint))
        for key, remedy in getattr(
            typed.model_validate({}).method_class(), "refused_options", {}
        ).items():
            if key in entry:
                raise InputError(remedy, (key,))
        refuse_unknown(entry, [*typed.model_fields, *_METHOD_OVERRIDES, "files"])
        settings = typed.model_validate(own)
    fields = {"settings": settings, "files": _files(entry, folder), **entry.only(_METHOD_OVERRIDES)}
    method = MethodEntry.model_validate(fields)
    return method.model_copy(update={name: _checked(method, name) for name in method.overrides})


def _checked(method: MethodEntry, learner: str) -> dict[str, Any]:
    """Checked as a task's, so that errors point into them. Only what is written overrides."""
    task = Task.model_validate({"robot": {"name": ""}, learner: getattr(method, learner)})
    return dict(getattr(task, learner).model_dump(mode="json", exclude_unset=True))


def family(label: str, entry: Section, folder: Path) -> Family:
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
    try:
        return written | {
            "test": _named_files(LogFile, written, "test", folder, "walk.csv"),
            "prior": _named_files(FitFolder, written, "prior", folder, "robot-1"),
        }
    except InputError as error:
        raise InputError(str(error), ("fit", *error.setting)) from None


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
