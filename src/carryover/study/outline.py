"""A study file's outline: its seeds and labelled entries, within the limits but not yet typed."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, TypeAdapter

from carryover.errors import InputError
from carryover.inputs.files import CODE_NAME
from carryover.inputs.values import Count, refuse_unknown
from carryover.matrixrl.family_settings import SHARED_KEYS
from carryover.study import paper, sweeps
from carryover.study.document import (
    Section,
    check_entry,
    error_context,
    labelled,
    merged,
    read_document,
)
from carryover.study.entries import TASK_SHARED_KEYS
from carryover.study.external import EXTERNAL
from carryover.study.index import SOURCE
from carryover.study.study import Part, Stages

MAX_RUNS = 10_000
MAX_EXPANDED = 20_000_000
"""Characters of settings, summed over all runs."""
MAX_SEED = 2**31 - 1
FIRST_TUNING_SEED = 1000

PLAIN_KEYS = ("venue", "title", "baseline", "negligible")
MOST = {"claims": paper.MAX_CLAIMS, "figures": paper.MAX_FIGURES}
_SEEDS = TypeAdapter(list[Annotated[Count, Field(ge=0, le=MAX_SEED)]])
_SEED_COUNT: TypeAdapter[int] = TypeAdapter(Annotated[Count, Field(ge=1, le=MAX_RUNS)])


class Group(NamedTuple):
    """A list of labelled entries, such as `transfer.tasks`."""

    part: Part
    key: str
    shared: tuple[str, ...] = ()

    @property
    def axis(self) -> Literal["task", "method"]:
        return "method" if self.key == "methods" else "task"


_TRANSFER_METHODS = Group("transfer", "methods")
_PARTS = {
    "transfer": (Group("transfer", "tasks", TASK_SHARED_KEYS), _TRANSFER_METHODS),
    "meta": (Group("meta", "families", SHARED_KEYS), Group("meta", "methods")),
}


@dataclass(frozen=True)
class Outline:
    document: Section
    seeds: list[int]
    stages: Stages | None
    entries: dict[str, dict[Group, Section]]
    """By part and group, without their names and without the external methods."""
    names: dict[str, dict[str, str]]
    """By axis and label."""
    external: Section
    left_out: list[str] | None
    """With `part_of`, the larger study's other tasks."""


def read_outline(path: Path) -> Outline:
    document, left_out = read_document(path), None
    if "part_of" in document:
        document, left_out = _part_of(document, path.parent)
    with error_context(document, line=None):
        _refuse_outdented(document)
        refuse_unknown(
            document,
            ["seeds", *PLAIN_KEYS, *MOST, "papers", "style", "tuned_in", "tuning", *_PARTS],
        )
        if not document.keys() & _PARTS.keys():
            raise InputError("a study needs a `transfer` or a `meta` part")
    with error_context(document.get("seeds"), "seeds", line=document.lines.get("seeds", 1)):
        seeds, stages = _seeds_and_stages(document.get("seeds", 5))
    written = {
        part: {group: _entries(document, group) for group in groups}
        for part, groups in _PARTS.items()
        if part in document
    }
    names = {axis: _take_names(written, axis) for axis in ("task", "method")}
    external = _take_external(written, document)
    most, trial_seeds = stages.up_to if stages else len(seeds), len(tuning_seeds(document))
    sizes = [_runs_and_size(groups, most, trial_seeds) for groups in written.values()]
    refuse_too_many(sum(runs for runs, _ in sizes))
    if (size := sum(characters for _, characters in sizes)) > MAX_EXPANDED:
        raise InputError(
            f"the settings of all runs come to {size:,} characters, past the limit of "
            f"{MAX_EXPANDED:,}. Put large values in a file that your method reads"
        )
    return Outline(document, seeds, stages, written, names, external, left_out)


def _take_names(written: dict[str, dict[Group, Section]], axis: str) -> dict[str, str]:
    """Removes `name` from each entry, so that it is in no run's key. Returns the names by label."""
    shown: dict[str, str] = {}
    groups = (pair for part in written.values() for pair in part.items() if pair[0].axis == axis)
    for group, found in groups:
        for label, entry in found.items():
            with error_context(entry, group.part, group.key, label, line=found.lines[label]):
                name = paper.name_of(entry) or label
                if shown.setdefault(label, name) != name:
                    raise InputError("both parts have this label, so give both one name", ("name",))
                if twin := next((t for t in shown if t != label and shown[t] == name), None):
                    raise InputError(f"{twin!r} is shown as {name!r} too. Rename one", ("name",))
            found[label] = entry.without("name")
    return {label: name for label, name in sorted(shown.items()) if name != label}


def _take_external(written: dict[str, dict[Group, Section]], document: Section) -> Section:
    """Removes the methods that are not run here, and returns them."""
    methods = written.get("transfer", {}).get(_TRANSFER_METHODS, Section())
    external = methods.only(k for k, entry in methods.items() if entry.get("kind", k) == EXTERNAL)
    for label in external:
        del methods[label]
    if external and not methods:
        with error_context(document, line=None):
            raise InputError(
                "add a method that runs here, such as scratch", ("transfer", "methods")
            )
    return external


def _part_of(document: Section, folder: Path) -> tuple[Section, list[str]]:
    """The study that `part_of` names with only the transfer tasks in `tasks`, and its other tasks.

    Claims and figures are about the whole, and are left out.
    """
    with error_context(document, line=None):
        refuse_unknown(document, ["part_of", "tasks"])
        whole = read_document(folder / Path(str(document["part_of"])).name).without("meta", *MOST)
        if not isinstance(whole.get("transfer"), Section):
            raise InputError(
                "must name a study beside this one, with a `transfer` part", ("part_of",)
            )
        tasks, chosen = (labelled(part.get("tasks"), 1) for part in (whole["transfer"], document))
        refuse_unknown(chosen, tasks)
    whole["transfer"]["tasks"] = tasks.only(chosen)
    return whole, list(tasks.without(*chosen))


def refuse_too_many(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(
            f"this study has {runs} runs, past the limit of {MAX_RUNS}. "
            "Use fewer seeds or sweep values, or split the study"
        )


def _refuse_outdented(document: Section) -> None:
    for key in document:
        homes = [
            f"`{part}`"
            for part, groups in _PARTS.items()
            if any(key in (group.key, *group.shared) for group in groups)
        ]
        if homes:
            raise InputError(f"this key belongs under {' or '.join(homes)}. Indent it", (key,))


def _seeds_and_stages(value: Any) -> tuple[list[int], Stages | None]:
    if not isinstance(value, dict):
        return _seeds(value), None
    refuse_unknown(value, Stages.model_fields)
    if "up_to" not in value:
        raise InputError("give the most seeds to run, as in {start: 5, up_to: 40}")
    stages = Stages.model_validate(value)
    if not stages.start <= stages.up_to <= MAX_RUNS:
        raise InputError(f"must lie between start ({stages.start}) and {MAX_RUNS}", ("up_to",))
    if stages.first + stages.up_to - 1 > MAX_SEED:
        raise InputError(f"the last seed would be past the limit of {MAX_SEED}", ("first",))
    return list(range(stages.first, stages.first + stages.start)), stages


def tuning_seeds(document: Section) -> tuple[int, ...]:
    """The seeds under `tuning`: three by default. A count starts at `FIRST_TUNING_SEED`."""
    written = document.get("tuning") or Section()
    with error_context(written, "tuning", line=document.lines.get("tuning", 1)):
        if not isinstance(written, dict):
            raise InputError("write it as `tuning: {seeds: 3}`")
        refuse_unknown(written, ["seeds"])
        seeds = _seeds(value := written.get("seeds", 3))
    return tuple(seeds if isinstance(value, list) else (FIRST_TUNING_SEED + n for n in seeds))


def _seeds(value: Any) -> list[int]:
    if not isinstance(value, list):
        if isinstance(value, str) and "," in value:
            raise InputError(f"put a list of seeds in brackets: [{value}]")
        return list(range(_SEED_COUNT.validate_python(value)))
    seeds = sorted(_SEEDS.validate_python(value))
    if not seeds:
        raise InputError("the list is empty. Give a count, such as 5, or a list, such as [0, 1]")
    for seed, following in pairwise(seeds):
        if seed == following:
            raise InputError(f"duplicate seed {seed}. List each seed once")
    return seeds


def _entries(document: Section, group: Group) -> Section:
    """The group's entries by label, each with the settings that its part shares."""
    part = document[group.part]
    with error_context(part, group.part, line=document.lines[group.part]):
        groups = _PARTS[group.part]
        if not isinstance(part, Section):
            raise InputError(f"needs `{groups[0].key}` and `methods`")
        for key in part.only(
            ["title", "baseline", "negligible", "papers", "style", "tuning", *MOST]
        ):
            raise InputError("this key belongs at the top of the study. Remove its indent", (key,))
        refuse_unknown(part, [key for each in groups for key in (each.key, *each.shared)])
        if not part.get(group.key):
            raise InputError(f"needs at least one entry under `{group.key}`", (group.key,))
    with error_context(part[group.key], group.part, group.key, line=part.lines[group.key]):
        found = labelled(part[group.key], part.lines[group.key])
        for label, body in found.items():
            if group == _TRANSFER_METHODS and CODE_NAME.fullmatch(label):
                raise InputError(f'give your method a label: `mine: {{kind: "{label}"}}`', (label,))
            check_entry(label, body)
            if label.lower() == SOURCE and group.axis == "method":
                raise InputError("source policies go by this label. Choose another", (label,))
            found[label] = merged(part.only(group.shared), body or {})
            with error_context(found[label], group.part, group.key, label, line=found.lines[label]):
                sweeps.combinations(found[label])
    return found


def _runs_and_size(groups: dict[Group, Section], seeds: int, trial_seeds: int) -> tuple[int, int]:
    """Returns the most runs that a part can have, and about how many characters their settings do.

    Of a tuned method, every candidate runs on the tuning seeds, and only the winner on the others.
    """

    def runs_on_a_task(method: Section) -> int:
        count = sweeps.combinations(method)
        return count * trial_seeds + seeds if sweeps.tuned_keys(method) else count * seeds

    tasks, methods = (found.values() for found in groups.values())
    task_count, runs_each = sum(map(sweeps.combinations, tasks)), sum(map(runs_on_a_task, methods))
    size = runs_each * sum(sweeps.combinations(task) * sweeps.size(task) for task in tasks)
    size += task_count * sum(runs_on_a_task(method) * sweeps.size(method) for method in methods)
    return task_count * runs_each, size
