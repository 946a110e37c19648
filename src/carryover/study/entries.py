"""From one labelled entry of a study file to its typed settings."""

from pathlib import Path
from typing import Any, TypeVar, cast, get_args

from carryover.errors import InputError, unknown
from carryover.inputs.files import (
    CODE_NAME,
    DataFile,
    Located,
    PolicyFile,
    RunFolder,
    UserCode,
    UserFile,
)
from carryover.inputs.values import refuse_unknown
from carryover.learners.ppo.settings import METHOD_DEFAULTS, ROBOT_DEFAULTS
from carryover.matrixrl import settings as meta
from carryover.study.document import Section, merged
from carryover.study.domains import ROBOT_KEYS, with_domains
from carryover.study.methods import BUILTIN_METHODS, Settings, UserMethod, settings_of
from carryover.study.transfer import LearnerName, MethodEntry, Task

TASK_SHARED_KEYS = ("source_steps", "target_steps", "learner", "ppo", "sac", "evaluation")
_METHOD_OVERRIDES = ("target_steps", "learner", "ppo", "sac")

T = TypeVar("T")


def task(label: str, entry: Section, folder: Path) -> Task:
    derived = {"is_fitted", "learner_is_open", "tuned_ppo"}
    refuse_unknown(entry, [*(Task.model_fields.keys() - derived), *ROBOT_KEYS])
    data = with_domains(label, entry, folder)
    robot = data["robot"]
    name, written = "" if "registered_by" in robot else robot["name"], data.get("ppo", {})
    data["ppo"] = merged(ROBOT_DEFAULTS.get(name, {}), written)
    if isinstance(written, dict):
        data["tuned_ppo"] = {
            kind: {key: value for key, value in tuned.items() if key not in written}
            for kind, tuned in METHOD_DEFAULTS.get(name, {}).items()
        }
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
    return Task.model_validate(data | {"files": _files(data, folder)})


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
    kind, overrides = entry.get("kind"), dict(entry.only(_METHOD_OVERRIDES))
    learners = get_args(LearnerName)
    if isinstance(kind, str) and ":" in kind:
        # A user's method gets `files`, `learner` and `sac` too, and may mean something else by
        # them. So its `sac` is checked only on the tasks where SAC trains it.
        files = _files(entry, folder) if _names_files(entry.get("files")) else []
        if entry.get("learner") not in learners:
            overrides.pop("learner", None)
        if not isinstance(entry.get("sac"), dict):
            overrides.pop("sac", None)
        learners = ("ppo",)
        code = UserCode.named_in(entry, "kind", folder)
        settings: Settings = UserMethod(
            code=code, options=entry.without("kind", "target_steps", "ppo")
        )
    else:
        hint = "For your own, write `kind: module:Class`."
        own = settings_of(_kind("method", label, entry, {k: k for k in BUILTIN_METHODS}, hint))
        for key, remedy in getattr(own().method_class(), "refused_options", {}).items():
            if key in entry:
                raise InputError(remedy, (key,))
        refuse_unknown(entry, [*own.model_fields, *_METHOD_OVERRIDES, "files"])
        settings = own.model_validate(entry.without(*_METHOD_OVERRIDES, "files"))
        files = _files(entry, folder)
    method = MethodEntry.model_validate({"settings": settings, "files": files, **overrides})
    return method.model_copy(update={name: _checked(method, name) for name in learners})


def _checked(method: MethodEntry, learner: str) -> dict[str, Any]:
    """Checked as a task's, so that errors point into them. Only what is written overrides."""
    task = Task.model_validate({"robot": {"name": ""}, learner: getattr(method, learner)})
    return dict(getattr(task, learner).model_dump(mode="json", exclude_unset=True))


def family(label: str, entry: Section, folder: Path) -> meta.Family:
    kind = _kind("family", label, entry, meta.FAMILY_KINDS)
    return kind.model_validate({"kind": label, **entry}, context={"folder": folder})


def meta_method(label: str, entry: Section, folder: Path) -> meta.MetaMethod:
    return _kind("method", label, entry, meta.METHOD_KINDS).model_validate(entry)


def _kind(what: str, label: str, entry: Section, kinds: dict[str, T], hint: str = "") -> T:
    name = str(entry.get("kind", label))
    if name not in kinds:
        raise InputError(f"{unknown(what, name, kinds)} {hint}".strip(), ("kind",))
    return kinds[name]


def _names_files(value: Any) -> bool:
    names = value if isinstance(value, list) else [value]
    return all(isinstance(name, str) for name in names)


def _logs(entry: Section, folder: Path) -> list[DataFile]:
    names = entry["logs"]
    if not names or not _names_files(names):
        raise InputError("must be a list of paths, such as [walk.csv]", ("logs",))
    names = [names] if isinstance(names, str) else names
    return [DataFile.named_in({"logs": name}, "logs", folder) for name in names]


def _files(entry: dict[str, Any], folder: Path) -> list[UserFile]:
    names = entry.get("files", [])
    if not _names_files(names):
        raise InputError("must be a list of paths, such as [data/prior.npz]", ("files",))
    names = [names] if isinstance(names, str) else names
    return [UserFile.named_in({"files": name}, "files", folder) for name in names]
