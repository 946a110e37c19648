"""From a study file's outline to a typed `Study`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from carryover.errors import InputError, unknown
from carryover.inputs.values import refuse_unknown
from carryover.inputs.wording import Labels
from carryover.study import entries, paper, sequences, sweeps
from carryover.study.candidates import with_candidates_apart
from carryover.study.document import (
    Origins,
    Section,
    check_entry,
    error_context,
    errors_under,
    in_file,
    labelled,
    natural_order,
)
from carryover.study.external import read_external
from carryover.study.outline import MOST, PLAIN_KEYS, Group, Outline, read_outline, tuning_seeds
from carryover.study.study import MetaPart, Study, Swept, Tuning, job_name
from carryover.study.transfer import Task, TransferPart
from carryover.study.tuning import refuse_tuned_seeds, tunings

MAX_TUNING_STUDIES = 20

_FILES: TypeAdapter[tuple[str, ...]] = TypeAdapter(Labels)
_RESOLVERS: dict[tuple[str, str], Callable[[str, Section, Path], Any]] = {
    ("transfer", "tasks"): entries.task,
    ("transfer", "methods"): entries.transfer_method,
    ("meta", "families"): entries.family,
    ("meta", "methods"): entries.meta_method,
}


def load_study(path: Path) -> tuple[Study, Origins]:
    """Check all that can be checked without a simulator."""
    with in_file(path):
        outline = read_outline(path)
        study, origins = _typed(outline, path)
        return study.model_copy(update={"tuning": _tunings(study, outline.document, path)}), origins


def _typed(outline: Outline, path: Path) -> tuple[Study, Origins]:
    document, origins = outline.document, Origins(path, outline.left_out is not None)
    swept: list[Swept] = []
    tuned = _tuned_methods(outline)
    fields: dict[str, Any] = {
        part: {group.key: _resolve(group, found, origins, swept) for group, found in groups.items()}
        for part, groups in outline.entries.items()
    }
    swept.sort(key=lambda one: (one.part, one.axis, one.label))
    for axis, names in outline.names.items():
        named = (one for one in swept if one.axis == axis and one.base in names)
        of_sweeps = {one.label: paper.swept_name(names[one.base], one.label) for one in named}
        fields[f"{axis}_names"] = names | of_sweeps
    fields |= {"seeds": outline.seeds, "stages": outline.stages, "swept": swept}
    fields["is_partial"] = bool(outline.left_out)
    with error_context(document, line=None):
        fields["papers_left_out"] = paper.papers_left_out(document)
        study = Study.model_validate(fields | document.only(PLAIN_KEYS))
    if study.transfer:
        _check_source_methods(study.transfer, origins)
        part = study.transfer.with_source_methods().with_open_learners()
        _check_pairs(part, origins, outline.external)
        study = study.model_copy(update={"transfer": sequences.with_sequences(part, origins)})
    seeds = tuning_seeds(document)
    if tuned:
        with error_context(None, "tuning", line=document.lines.get("tuning", 1)):
            refuse_tuned_seeds(study, seeds, "`tune`")
        study = with_candidates_apart(study, tuned).model_copy(update={"tuning_seeds": seeds})
    if study.meta:
        _check_family_overrides(study.meta, origins)
    study = _with_external(study, outline.external, path.parent, outline.left_out or [])
    with error_context(document, line=None):
        paper.check_baseline(study)
        if len(study.looks) > 1 and not document.get("claims"):
            paper.require_baseline(study)
    study = study.model_copy(update={"style": paper.style(document, study)})
    return sequences.with_source_scores(_with_claims_and_figures(study, document, origins)), origins


def _tuned_methods(outline: Outline) -> set[str]:
    tuned = set()
    for group, found in (pair for part in outline.entries.values() for pair in part.items()):
        for label, entry in found.items():
            with error_context(entry, group.part, group.key, label, line=found.lines[label]):
                if sweeps.is_tuned(entry, (group.part, group.key) == ("transfer", "methods")):
                    tuned.add(label)
    return tuned


def _tunings(study: Study, document: Section, path: Path) -> tuple[Tuning, ...]:
    if "tuned_in" not in document:
        return ()
    found: list[Tuning] = []
    with error_context(None, "tuned_in", line=document.lines["tuned_in"]):
        if len(files := _FILES.validate_python(document["tuned_in"])) > MAX_TUNING_STUDIES:
            raise InputError(f"this list is past the limit of {MAX_TUNING_STUDIES} studies")
        for other in (path.parent / file for file in files):
            with in_file(other):
                tuning_study = _typed(read_outline(other), other)[0]
            if tried := list(tunings(study, tuning_study, other)):
                seeds = tuning_study.first_seeds(tuning_study.looks[-1])
                refuse_tuned_seeds(study, seeds, other.name)
            found += tried
    return tuple(found)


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
    made: dict[str, dict[str, Any]] = {key: {} for key in MOST}
    for key in filter(document.get, MOST):
        with error_context(document[key], key, line=document.lines[key]):
            found = labelled(document[key], document.lines[key])
            if len(found) > MOST[key]:
                raise InputError(f"there are {len(found)}, past the limit of {MOST[key]}")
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


def _resolve(group: Group, found: Section, origins: Origins, swept: list[Swept]) -> dict[str, Any]:
    resolved: dict[str, Any] = {}
    folded: dict[str, str] = {}
    resolve, folder = _RESOLVERS[group.part, group.key], origins.path.absolute().parent
    for base, written in found.items():
        line = found.lines[base]
        with error_context(written, group.part, group.key, base, line=line):
            for label, entry, values in sweeps.expand(base, written):
                if (twin := folded.setdefault(label.lower(), label)) != label:
                    raise InputError(f"{label!r} and {twin!r} differ only in case. Rename one")
                resolved[label] = resolve(base, entry, folder)
                origins.written[group.part, group.key, label] = entry, line
                if values:
                    swept.append(
                        Swept(
                            part=group.part, axis=group.axis, label=label, base=base, values=values
                        )
                    )
    return dict(sorted(resolved.items(), key=lambda item: natural_order(item[0])))


def _check_source_methods(part: TransferPart, origins: Origins) -> None:
    for label, task in part.tasks.items():
        if (name := task.source_method) is None:
            continue
        method, problem = part.methods.get(name), None
        if any(each.startswith(f"{name}@") for each in part.methods):
            problem = f"{name!r} has several settings. Name a method with no `sweep` or `tune`"
        elif method is None:
            problem = unknown("method of this study", name, part.methods)
        elif method.settings.kind != "user" and method.settings.uses_source_policy:
            problem = f"{name!r} needs a source policy, so it cannot train one. Name another"
        elif (history := method.history_on(task)) != (task.history or 0):
            problem = f"{name!r} has a history of {history}. Give this task the same `history`"
        if problem:
            with origins.entry_context("transfer", "tasks", label):
                raise InputError(problem, ("source_method",))


def _check_pairs(part: TransferPart, origins: Origins, external: Section) -> None:
    written = {label.partition("@")[0] for label in (*part.methods, *external)}
    for label, task in part.tasks.items():
        with origins.entry_context("transfer", "tasks", label):
            for name in sorted({*(task.methods or ())} - written):
                raise InputError(unknown("method of this study", name, written), ("methods",))
            if not part.on(label).methods:
                raise InputError("add a method that runs here, such as scratch", ("methods",))
            _refuse_overridden_sweeps(part, task)
    used = {name for label in part.tasks for name in part.on(label).methods}
    for label, method in part.methods.items():
        with origins.entry_context("transfer", "methods", label):
            if label not in used:
                raise InputError("no task lists this method. Add it to one, or remove it")
            for task in part.tasks.values() if method.overrides else ():
                method.learning_on(task)
    for label, task in part.tasks.items():
        for name, method in part.on(label).methods.items() if task.method_settings else ():
            with origins.entry_context("transfer", "tasks", label), errors_under("methods", name):
                method.learning_on(task)


def _refuse_overridden_sweeps(part: TransferPart, task: Task) -> None:
    """A task's value would make all of the swept or tuned values the same."""
    for name, by_learner in (task.method_settings or {}).items():
        variants = [label for label in part.methods if label.startswith(f"{name}@")]
        for learner, key in ((one, key) for one in by_learner for key in by_learner[one]):
            if any(f"@{learner}.{key}=" in label for label in variants):
                raise InputError(
                    f"{name!r} already has a `sweep` or `tune` here. Remove that, or this value",
                    ("methods", name, learner, key),
                )


def _check_family_overrides(part: MetaPart, origins: Origins) -> None:
    for label in part.families:
        with origins.entry_context("meta", "families", label):
            entry, line = origins.written["meta", "families", label]
            for name, overrides in entry.get("methods", {}).items():
                place = "meta", "families", label, "methods", name
                with error_context(overrides, *place, line=line):
                    if name not in part.methods:
                        raise InputError(unknown("method of this study", name, part.methods))
                    kind = type(part.methods[name])
                    refuse_unknown(overrides, kind.model_fields.keys() - {"kind"})
                    kind.model_validate(overrides)
