"""Reading a study file into a resolved `Study`."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from carryover.errors import InputError, unknown
from carryover.inputs.files import CODE_NAME
from carryover.inputs.values import Count, refuse_unknown
from carryover.inputs.wording import Labels
from carryover.matrixrl import settings as meta
from carryover.study import entries, paper, sweeps
from carryover.study.document import Section, error_context, merged, read_document
from carryover.study.external import EXTERNAL, read_external
from carryover.study.figures import job_name
from carryover.study.index import SOURCE
from carryover.study.labels import check_entry, labelled, natural_order
from carryover.study.origins import Origins, in_file
from carryover.study.study import Part, Study, Swept
from carryover.study.transfer import TransferPart
from carryover.study.tuning import tunings

MAX_RUNS = 10_000
MAX_EXPANDED = 20_000_000
"""Characters of settings, summed over all runs."""
MAX_SEED = 2**31 - 1
MAX_TUNING_STUDIES = 20

_PLAIN_KEYS = ("venue", "title", "baseline")
_MOST = {"claims": paper.MAX_CLAIMS, "figures": paper.MAX_FIGURES}
_FILES: TypeAdapter[tuple[str, ...]] = TypeAdapter(Labels)
_SEEDS = TypeAdapter(list[Annotated[Count, Field(ge=0, le=MAX_SEED)]])
_SEED_COUNT: TypeAdapter[int] = TypeAdapter(Annotated[Count, Field(ge=1, le=MAX_RUNS)])


@dataclass(frozen=True)
class _Group:
    """A list of labelled entries, such as `transfer.tasks`."""

    part: Part
    key: str
    resolve: Callable[[str, Section, Path], Any]
    shared: tuple[str, ...] = ()

    @property
    def axis(self) -> Literal["task", "method"]:
        return "method" if self.key == "methods" else "task"


_PARTS = {
    "transfer": (
        _Group("transfer", "tasks", entries.task, entries.TASK_SHARED_KEYS),
        _Group("transfer", "methods", entries.transfer_method),
    ),
    "meta": (
        _Group("meta", "families", entries.family, meta.SHARED_KEYS),
        _Group("meta", "methods", entries.meta_method),
    ),
}


def load_study(path: Path) -> tuple[Study, Origins]:
    """Check all that can be checked without a simulator."""
    study, origins, document = _load(path)
    if "tuned_in" not in document:
        return study, origins
    with in_file(path), error_context(None, "tuned_in", line=document.lines["tuned_in"]):
        if len(files := _FILES.validate_python(document["tuned_in"])) > MAX_TUNING_STUDIES:
            raise InputError(f"this list is past the limit of {MAX_TUNING_STUDIES} studies")
        others = {file: _load(path.parent / file)[0] for file in files}
    found = (one for file in files for one in tunings(study, others[file], Path(file).name))
    return study.model_copy(update={"tuning": tuple(found)}), origins


def _load(path: Path) -> tuple[Study, Origins, Section]:
    origins, left_out = Origins(path), list[str]()
    with in_file(path):
        document = read_document(path)
        if "part_of" in document:
            origins.is_part_of_another = True
            document, left_out = _part_of(document, path.parent)
        with error_context(document, line=None):
            _refuse_outdented(document)
            refuse_unknown(document, ["seeds", *_PLAIN_KEYS, *_MOST, "tuned_in", *_PARTS])
            if not document.keys() & _PARTS.keys():
                raise InputError("a study needs a `transfer` or a `meta` part")
        with error_context(document.get("seeds"), "seeds", line=document.lines.get("seeds", 1)):
            seeds = _seeds(document.get("seeds", 5))
        written = {
            part: {group: _entries(document, group) for group in groups}
            for part, groups in _PARTS.items()
            if part in document
        }
        names = {axis: _take_names(written, axis, path.parent) for axis in ("task", "method")}
        external = _take_external(written, document)
        refuse_too_many(len(seeds) * sum(_combinations(groups) for groups in written.values()))
        if (size := len(seeds) * sum(map(_expanded_size, written.values()))) > MAX_EXPANDED:
            raise InputError(
                f"the settings of all runs come to {size:,} characters, past the limit of "
                f"{MAX_EXPANDED:,}. Put large values in a file that your method reads"
            )
        swept: list[Swept] = []
        parts = {
            part: {g.key: _resolve(g, found, origins, swept) for g, found in groups.items()}
            for part, groups in written.items()
        }
        swept.sort(key=lambda one: (one.part, one.axis, one.label))
        for one in swept:
            if name := names[one.axis].get(one.base):
                names[one.axis][one.label] = paper.swept_name(name, one.label)
        with error_context(document, line=None):
            fields = {"seeds": seeds, **document.only(_PLAIN_KEYS), **parts, "swept": swept}
            fields["is_partial"] = bool(left_out)
            study = Study.model_validate(fields | {f"{a}_names": n for a, n in names.items()})
    if study.transfer:
        part = study.transfer.with_open_learners()
        _check_pairs(part, origins, external)
        study = study.model_copy(update={"transfer": part})
    if study.meta:
        _check_own_settings(study.meta, origins)
    with in_file(path):
        study = _with_external(study, external, path.parent, left_out)
        with error_context(document, line=None):
            paper.check_baseline(study)
        return _with_claims_and_figures(study, document, origins), origins, document


def _take_names(
    written: dict[str, dict[_Group, Section]], axis: str, folder: Path
) -> dict[str, str]:
    """Remove `name` from each entry, so that it reaches no run, and give the names by label."""
    shown: dict[str, str] = {}
    groups = (pair for part in written.values() for pair in part.items() if pair[0].axis == axis)
    for group, found in groups:
        for label, entry in found.items():
            if paper.name_is_an_option(entry, folder):
                continue
            with error_context(entry, group.part, group.key, label, line=found.lines[label]):
                name = paper.name_of(entry) or label
                if shown.setdefault(label, name) != name:
                    raise InputError("both parts have this label, so give both one name", ("name",))
                if twin := next((t for t in shown if t != label and shown[t] == name), None):
                    raise InputError(f"{twin!r} is shown as {name!r} too. Rename one", ("name",))
            found[label] = entry.without("name")
    return {label: name for label, name in sorted(shown.items()) if name != label}


def _take_external(written: dict[str, dict[_Group, Section]], document: Section) -> Section:
    """Remove the methods that are not run here, and give them."""
    methods = written.get("transfer", {}).get(_PARTS["transfer"][1], Section())
    external = methods.only(k for k, entry in methods.items() if entry.get("kind", k) == EXTERNAL)
    for label in external:
        del methods[label]
    if external and not methods:
        with error_context(document, line=None):
            raise InputError(
                "add a method that runs here, such as scratch", ("transfer", "methods")
            )
    return external


def _with_external(study: Study, entries: Section, folder: Path, left_out: list[str]) -> Study:
    external = {}
    for label, entry in sorted(entries.items()):
        assert study.transfer
        name = study.method_names.get(label, label)
        with error_context(entry, "transfer", "methods", label, line=entries.lines[label]):
            external[label] = read_external(label, name, entry, folder, study.transfer, left_out)
            if not (external[label] or left_out):
                raise InputError("no task that it has curves for lists this method. Add it to one")
    return study.model_copy(update={"external": external})


def _with_claims_and_figures(study: Study, document: Section, origins: Origins) -> Study:
    made: dict[str, dict[str, Any]] = {key: {} for key in _MOST}
    for key in filter(document.get, _MOST):
        with error_context(document[key], key, line=document.lines[key]):
            found = labelled(document[key], document.lines[key])
            if len(found) > _MOST[key]:
                raise InputError(f"there are {len(found)}, past the limit of {_MOST[key]}")
        for label, body in found.items():
            with error_context(found, key, line=document.lines[key]):
                check_entry(label, body)
                if key == "figures" and job_name(label) in map(job_name, made[key]):
                    raise InputError("an earlier label is too like this one. Rename it", (label,))
            entry, line = body or Section(), found.lines[label]
            origins.written["", key, label] = entry, line
            with error_context(entry, key, label, line=line):
                made[key][label] = (
                    paper.claim(entry, study)
                    if key == "claims"
                    else paper.figure(label, entry, study, origins.path.absolute().parent)
                )
    return study.model_copy(update=made)


def _part_of(document: Section, folder: Path) -> tuple[Section, list[str]]:
    """The study that `part_of` names with only the transfer tasks in `tasks`, and its other tasks.

    Claims and figures are about the whole, and are left out.
    """
    with error_context(document, line=None):
        refuse_unknown(document, ["part_of", "tasks"])
        whole = read_document(folder / Path(str(document["part_of"])).name).without("meta", *_MOST)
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


def _entries(document: Section, group: _Group) -> Section:
    """The group's entries by label, each with the settings that its part shares."""
    part = document[group.part]
    with error_context(part, group.part, line=document.lines[group.part]):
        groups = _PARTS[group.part]
        if not isinstance(part, Section):
            raise InputError(f"needs `{groups[0].key}` and `methods`")
        for key in part.only(["title", "baseline", *_MOST]):
            raise InputError("this key belongs at the top of the study. Remove its indent", (key,))
        refuse_unknown(part, [key for each in groups for key in (each.key, *each.shared)])
        if not part.get(group.key):
            raise InputError(f"needs at least one entry under `{group.key}`", (group.key,))
    with error_context(part[group.key], group.part, group.key, line=part.lines[group.key]):
        found = labelled(part[group.key], part.lines[group.key])
        for label, body in found.items():
            if group.resolve is entries.transfer_method and CODE_NAME.fullmatch(label):
                raise InputError(f'give your method a label: `mine: {{kind: "{label}"}}`', (label,))
            check_entry(label, body)
            if label.lower() == SOURCE and group.axis == "method":
                raise InputError("source policies go by this label. Choose another", (label,))
            found[label] = merged(part.only(group.shared), body or {})
            with error_context(found[label], group.part, group.key, label, line=found.lines[label]):
                sweeps.combinations(found[label])
    return found


def _combinations(groups: dict[_Group, Section]) -> int:
    tasks, methods = (sum(map(sweeps.combinations, found.values())) for found in groups.values())
    return tasks * methods


def _expanded_size(groups: dict[_Group, Section]) -> int:
    """Each run of one seed holds the settings of its task and of its method."""
    runs, size = _combinations(groups), 0
    for found in groups.values():
        counts = {label: sweeps.combinations(entry) for label, entry in found.items()}
        each = sum(count * sweeps.size(found[label]) for label, count in counts.items())
        size += each * runs // sum(counts.values())
    return size


def _resolve(group: _Group, found: Section, origins: Origins, swept: list[Swept]) -> dict[str, Any]:
    resolved: dict[str, Any] = {}
    folded: dict[str, str] = {}
    for base, written in found.items():
        line = found.lines[base]
        with error_context(written, group.part, group.key, base, line=line):
            for label, entry, values in sweeps.expand(base, written):
                if (twin := folded.setdefault(label.lower(), label)) != label:
                    raise InputError(f"{label!r} and {twin!r} differ only in case. Rename one")
                resolved[label] = group.resolve(base, entry, origins.path.absolute().parent)
                origins.written[group.part, group.key, label] = entry, line
                if values:
                    swept.append(
                        Swept(
                            part=group.part, axis=group.axis, label=label, base=base, values=values
                        )
                    )
    return dict(sorted(resolved.items(), key=lambda item: natural_order(item[0])))


def _check_pairs(part: TransferPart, origins: Origins, external: Section) -> None:
    written = {label.partition("@")[0] for label in (*part.methods, *external)}
    for label, task in part.tasks.items():
        with origins.error_context("transfer", "tasks", label):
            for name in sorted({*(task.methods or ())} - written):
                raise InputError(unknown("method of this study", name, written), ("methods",))
            if not part.on(label).methods:
                raise InputError("add a method that runs here, such as scratch", ("methods",))
    used = {name for label in part.tasks for name in part.on(label).methods}
    for label, method in part.methods.items():
        with origins.error_context("transfer", "methods", label):
            if label not in used:
                raise InputError("no task lists this method. Add it to one, or remove it")
            for task in part.tasks.values() if method.overrides else ():
                method.learning_on(task)


def _check_own_settings(part: meta.MetaPart, origins: Origins) -> None:
    for label in part.families:
        with origins.error_context("meta", "families", label):
            entry, line = origins.written["meta", "families", label]
            for name, own in entry.get("methods", {}).items():
                place = "meta", "families", label, "methods", name
                with error_context(own, *place, line=line):
                    if name not in part.methods:
                        raise InputError(unknown("method of this study", name, part.methods))
                    kind = type(part.methods[name])
                    refuse_unknown(own, kind.model_fields.keys() - {"kind"})
                    kind.model_validate(own)
