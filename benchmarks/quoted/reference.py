"""What the code itself knows: commands and flags, options and defaults, tasks and studies."""

import re
import sys
from typing import get_args

import typer
from sources import markdown

from carryover.cli.main import COMMANDS
from carryover.learners.registry import LEARNERS, settings_class
from carryover.learners.sac.settings import PRESETS
from carryover.matrixrl.family_settings import AnyFamily, FamilySettings
from carryover.study.builtin_tasks import BUILTIN_TASKS
from carryover.study.methods import BUILTIN_METHODS, settings_of
from carryover.study.odrl import ODRL_TASKS
from carryover.workflow import plan


def _written(value):
    """As a study file would have it."""
    if isinstance(value, dict):
        quoted = {f'"{key}"' if re.search(r"[*?]", key) else key: v for key, v in value.items()}
        return "{" + ", ".join(f"{key}: {_written(v)}" for key, v in quoted.items()) + "}"
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_written, value))}]"
    if isinstance(value, int) and value >= 100_000:
        return f"{value / 1e6:g}M"
    return f"{value:g}" if isinstance(value, float) else str(value).lower()


def _listed(values):
    return ", ".join(
        f"`{name}`" + f" ({_written(value)})" * (value is not None)
        for name, value in values.items()
    )


def _defaults(model, without=("kind",)):
    fields = {name: field for name, field in model.model_fields.items() if name not in without}
    return _listed({n: None if f.is_required() else f.default for n, f in fields.items()})


def _summary(documented):
    return " ".join(documented.__doc__.split("\n\n")[0].split())


def commands():
    rows = []
    for function in COMMANDS:
        app = typer.Typer(add_completion=False)
        app.command()(function)
        names = [parameter.opts[0] for parameter in typer.main.get_command(app).params]
        flags = ", ".join(f"`{name}`" for name in names if name.startswith("--"))
        rows.append([f"`{function.__name__}`", _summary(function), flags])
    return markdown(["Command", "Does", "Flags"], rows, labels=3)


def method_options():
    rows = []
    for kind in BUILTIN_METHODS:
        module = sys.modules[settings_of(kind)().method_class().__module__]
        rows.append([f"`{kind}`", _summary(module), _defaults(settings_of(kind))])
    return markdown(["Kind", "What it does", "Options (defaults)"], rows, labels=3)


def learner_settings():
    rows = []
    for name in LEARNERS:
        settings = settings_class(name)
        rows.append([f"`{name}`", _defaults(settings)])
        rows += [[f"on {robot}", _listed(own)] for robot, own in settings.robot_defaults.items()]
        rows += [[f"`preset: {p}`", _listed(own)] for p, own in PRESETS.items() if name == "sac"]
    return markdown(["Learner", "Settings (defaults)"], rows, labels=2)


def family_settings():
    shared = FamilySettings.model_fields
    rows = [
        [f"`{kind.model_fields['kind'].default}`", _summary(kind), _defaults(kind, shared)]
        for kind in get_args(get_args(AnyFamily)[0])
    ]
    return markdown(["`kind`", "Tasks", "Settings (defaults)"], rows, labels=3)


def builtin_tasks():
    rows = [
        [f"`{name}`", task["robot"], f"`{_written(task['shift'])}`"]
        for name, task in BUILTIN_TASKS.items()
        if name not in ODRL_TASKS
    ]
    return markdown(["Task", "Robot", "Shift"], rows, labels=3)


def builtin_studies():
    paths = sorted(plan.builtin_studies().values())

    def names(folder):
        return ", ".join(f"`{path.stem}`" for path in paths if path.parent.name == folder)

    folders = {"Main": "params", "Further": "more", "The searches behind the defaults": "tuning"}
    return "\n".join(f"- {title}: {names(folder)}." for title, folder in folders.items())
