"""What the code itself knows: commands and flags, options and defaults, tasks and studies.

A table's last column explains its row. That phrase is written in the page, and is kept.
"""

import re
import sys
from functools import cache, partial

import typer
from sources import ROOT, bullets, markdown

from carryover.cli.main import COMMANDS
from carryover.learners.registry import LEARNERS, settings_class
from carryover.learners.sac.settings import PRESETS, SAC
from carryover.matrixrl.family_settings import FAMILY_KINDS, SHARED_KEYS, FamilySettings
from carryover.matrixrl.settings import METHOD_KINDS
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
    return f"{value:.4g}" if isinstance(value, float) else str(value).lower()


def _default(field):
    if field.is_required():
        return "required"
    return "not set" if field.default is None else f"`{_written(field.default)}`"


@cache
def _manual():
    return "".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))


def _explained_table(block, header, rows):
    """Returns a table of `rows`, each with the last cell that the manual's `block` has for it."""
    present = _manual().partition(f"<!-- measured: {block} -->")[2].partition("<!-- end -->")[0]
    phrases = dict(re.findall(r"^\| (.+?) \|.*?([^|]+) \|$", present, re.MULTILINE))
    if missing := [row[0] for row in rows if not phrases.get(row[0], "").strip()]:
        sys.exit(f"Explain {', '.join(missing)} in the manual: add a row to the table {block}")
    return markdown(header, [[*row, phrases[row[0]].strip()] for row in rows], labels=len(header))


def _option_table(block, fields):
    rows = [[f"`{name}`", _default(field)] for name, field in fields.items()]
    return _explained_table(block, ["Option", "Default", "Meaning"], rows)


def option_tables():
    """Yields the name and the writer of each table, such as `warm_start_options`."""
    shared = FamilySettings.model_fields
    groups = {"meta": {name: shared[name] for name in SHARED_KEYS}}
    groups |= {name: settings_class(name).model_fields for name in LEARNERS}
    groups |= {kind: _without(settings_of(kind), ["kind"]) for kind in BUILTIN_METHODS}
    groups |= {kind: _without(family, shared) for kind, family in FAMILY_KINDS.items()}
    for name, fields in groups.items():
        if fields:
            block = f"{name.replace('-', '_')}_options"
            yield block, partial(_option_table, block, fields)


def _without(model, names):
    return {name: field for name, field in model.model_fields.items() if name not in names}


def commands():
    rows = []
    for function in COMMANDS:
        app = typer.Typer(add_completion=False)
        app.command()(function)
        names = [parameter.opts[0] for parameter in typer.main.get_command(app).params]
        flags = ", ".join(f"`{name}`" for name in names if name.startswith("--"))
        rows.append([f"`{function.__name__}`", flags])
    return _explained_table("commands", ["Command", "Flags", "What it does"], rows)


def transfer_methods():
    rows = [[f"[`{kind}`](#{kind})"] for kind in BUILTIN_METHODS]
    return _explained_table("transfer_methods", ["Method", "What it does"], rows)


def meta_methods():
    rows = [
        [f"`{kind}`", _default(method.model_fields["bonus_scale"])]
        for kind, method in METHOD_KINDS.items()
    ]
    return _explained_table("meta_methods", ["Method", "Default `bonus_scale`", "Bias W"], rows)


def _changed_defaults(settings, columns):
    """Returns a table of the options that any of `columns` changes, beside their defaults."""
    rows = []
    for name, field in settings.model_fields.items():
        values = [changes.get(name, field.default) for changes in columns.values()]
        cells = [f"`{_written(value)}`" for value in (field.default, *values)]
        if len(set(cells)) > 1:
            rows.append([f"`{name}`", *cells])
    header = ["Option", "Default", *columns]
    return markdown(header, rows, labels=len(header))


def ppo_by_robot():
    ppo = settings_class("ppo")
    return _changed_defaults(ppo, ppo.robot_defaults)


def sac_presets():
    return _changed_defaults(SAC, {f"`preset: {name}`": own for name, own in PRESETS.items()})


def builtin_tasks():
    rows = [
        [f"`{name}`", task["robot"], f"`{_written(task['shift'])}`"]
        for name, task in BUILTIN_TASKS.items()
        if name not in ODRL_TASKS
    ]
    return markdown(["Task", "Robot", "Shift"], rows, labels=3)


def builtin_studies():
    paths = sorted(plan.builtin_studies().values())
    titles = {"params": "Main studies", "examples": "Studies of the methods in `examples/`"}
    titles["tuning"] = "The hyperparameter searches behind the defaults"
    texts = []
    for folder, title in titles.items():
        if names := [f"`{path.stem}`" for path in paths if path.parent.name == folder]:
            texts.append(f"{title}: {', '.join(names)}.")
    return bullets(texts)
