"""The list of a study's runs as jobs receive it, and the part of a study that `--only` chooses."""

import json
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

from carryover.errors import InputError
from carryover.inputs.files import WITH_PATHS
from carryover.inputs.values import Spec
from carryover.learners.registry import LEARNERS
from carryover.study.study import Part, Study

SOURCE = "source"
"""The method of the runs that train source policies."""


class Entry(Spec):
    """One row of `runs.csv`. `path` starts at the study's results folder."""

    part: Part
    task: str
    method: str
    seed: int
    key: str
    path: str
    source_key: str | None = None


class Index(Spec):
    name: str
    study: Study
    runs: tuple[Entry, ...]
    only: tuple[str, ...] = ()
    """The patterns of `run --only`, to which `study` has been cut down."""
    file: str = ""
    """The study as a command names it, from the folder that holds `results/`."""


def index_text(index: Index) -> str:
    """The text for `read_index`. Unset learner settings stay out: their defaults vary by run."""
    data = index.model_dump(mode="json", context=WITH_PATHS)
    for label, task in index.study.transfer.tasks.items() if index.study.transfer else ():
        written = task.model_dump(mode="json", include={*LEARNERS}, exclude_unset=True)
        data["study"]["transfer"]["tasks"][label] |= written
    return json.dumps(data)


def read_index(path: Path) -> Index:
    return Index.model_validate_json(path.read_bytes())


def subset(study: Study, every: Sequence[Entry], chosen: Sequence[Entry]) -> Study:
    """Returns the study cut down to the runs `chosen`, out of `every` run that it has."""
    runs = [run for run in chosen if run.method != SOURCE]
    exist = {(run.task, run.method, run.seed) for run in every if run.method != SOURCE}
    seeds = tuple(sorted({run.seed for run in runs}))
    changes: dict[str, Any] = {"seeds": seeds}
    labels: set[tuple[object, ...]] = set()
    for name, group in (("transfer", "tasks"), ("meta", "families")):
        present = {(run.task, run.method, run.seed) for run in runs if run.part == name}
        tasks, methods = ({each[at] for each in present} for at in (0, 1))
        if absent := exist.intersection(product(tasks, methods, seeds)) - present:
            raise InputError(
                "tables need each chosen method on each chosen task and seed, and --only leaves "
                "out {}/{}/seed{}. Add it, or give one pattern to a command".format(*min(absent))
            )
        part = getattr(study, name)
        changes[name] = _only(_only(part, group, tasks), "methods", methods) if present else None
        labels |= {*product([name], ["task"], tasks), *product([name], ["method"], methods)}
    changes["swept"] = tuple(s for s in study.swept if (s.part, s.axis, s.label) in labels)
    changes["external"] = {
        label: shown
        for label, curves in study.external.items()
        if (shown := {t: c for t, c in curves.items() if ("transfer", "task", t) in labels})
    }
    if len(runs) < sum(run.method != SOURCE for run in every):
        left_out = len(study.seeds) - len(seeds)
        changes |= {"is_partial": True, "seeds_left_out": left_out}
    return study.model_copy(update=changes)


def _only(part: Any, group: str, labels: set[Any]) -> Any:
    kept = {label: entry for label, entry in getattr(part, group).items() if label in labels}
    return part.model_copy(update={group: kept})
