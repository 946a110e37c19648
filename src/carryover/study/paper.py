"""The keys that make a report a user's own paper: names, the baseline, claims and figures."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from carryover.errors import InputError, unknown
from carryover.inputs.files import UserCode, UserFile
from carryover.inputs.values import Spec, refuse_unknown
from carryover.inputs.wording import Labels, Name
from carryover.study.document import Section, error_context, labelled
from carryover.study.metrics import DEFAULT_METRICS, metrics_of
from carryover.study.study import (
    META_FIGURES,
    PAPER_NAMES,
    SCALARS,
    FigureRequest,
    StatedClaim,
    Study,
)
from carryover.study.style import Style, colour_places

MAX_CLAIMS, MAX_FIGURES = 100, 50


class _Named(Spec):
    name: Name


class _Papers(Spec):
    papers: Labels


class _Files(Spec):
    files: Labels


def name_of(entry: Section) -> str | None:
    return _Named.model_validate(entry.only(["name"])).name if "name" in entry else None


def swept_name(name: str, label: str) -> str:
    """`IDA (noise=0.1)` for the label `ida@noise=0.1`."""
    values = label.split("@")[1:]
    return f"{name} ({', '.join(values)})" if values else name


def check_baseline(study: Study) -> None:
    if study.baseline is not None:
        _require_known("transfer method", [study.baseline], study.methods("transfer"), "baseline")


def require_baseline(study: Study) -> None:
    """Refuses seeds in stages for a study with no claims and nothing to compare a method with."""
    kinds = {one.settings.kind for one in study.transfer.methods.values()} if study.transfer else ()
    if not (study.meta or study.baseline or {"scratch", "warm-start"}.intersection(kinds)):
        raise InputError(
            "seeds are added until comparisons are settled, and this study has none. Add "
            "`claims`, a `baseline`, or the method scratch or warm-start",
            ("seeds",),
        )


def papers_left_out(document: Section) -> tuple[str, ...]:
    """A study with its own claims or paper gets only the claims of the `papers` that it lists."""
    if "papers" not in document:
        has_own_paper = document.get("title") and document.get("venue")
        return PAPER_NAMES if document.get("claims") or has_own_paper else ()
    asked = () if document["papers"] == [] else _Papers(papers=document["papers"]).papers
    _require_known("paper", asked, PAPER_NAMES, "papers")
    return tuple(name for name in PAPER_NAMES if name not in asked)


def claim(entry: Section, study: Study) -> StatedClaim:
    refuse_unknown(entry, StatedClaim.model_fields)
    method, metric = entry.get("method"), entry.get("metric")
    parts = [part for part in DEFAULT_METRICS if method in study.methods(part)] or [
        *DEFAULT_METRICS
    ]
    stated = StatedClaim.model_validate({"metric": DEFAULT_METRICS[parts[0]], **entry})
    _require_known("method", [stated.method], study.methods(), "method")
    _require_known("metric", [stated.metric], metrics_of(*parts), "metric")
    _require_known("method", stated.beats, study.methods(stated.part), "beats")
    if stated.method in stated.beats:
        raise InputError("a method cannot beat itself. Name another", ("beats",))
    kinds = [one.settings.kind for one in study.transfer.methods.values()] if study.transfer else []
    if metric == "steps_to_threshold" and "scratch" not in kinds:
        raise InputError("the threshold is set by `scratch`. Add that method", ("metric",))
    tasks = _with_sweeps("task", stated.tasks, study.tasks(stated.part), "tasks")
    stated = stated.model_copy(update={"tasks": tasks})
    shared = study.tasks_of_claim(stated)
    if not shared or set(tasks or ()) - set(shared):
        where = min(set(tasks) - set(shared)) if tasks else "any one task"
        raise InputError(f"these methods do not all run on {where}. Choose others", ("tasks",))
    if "all" in shared and len(shared) > 1:
        raise InputError("`all` stands for all of a claim's tasks. Give that task another label")
    return stated


def figure(label: str, entry: Section, study: Study, folder: Path) -> FigureRequest:
    refuse_unknown(entry, FigureRequest.model_fields.keys() - {"code"})
    fields: dict[str, Any] = {"kind": SCALARS if SCALARS in entry else label, **entry}
    if ":" in str(fields["kind"]):
        fields["code"] = UserCode.named_in(entry, "kind", folder)
    if "files" in entry:
        names = _Files.model_validate(entry.only(["files"])).files
        fields["files"] = [UserFile.named_in({"files": name}, "files", folder) for name in names]
    request = FigureRequest.model_validate(fields)
    if (request.kind == SCALARS) != bool(request.scalars):
        raise InputError("`scalars: [NAME]` and the kind `scalars` go together", ("kind",))
    if request.y_label and len(request.y_label) != len(request.scalars or [request.kind]):
        raise InputError("give one label, or a list with one for each scalar", ("y_label",))
    part = None if request.code else "meta" if request.kind in META_FIGURES else "transfer"
    chosen = {
        "tasks": _with_sweeps("task", request.tasks, study.tasks(part), "tasks"),
        "methods": _with_sweeps("method", request.methods, study.methods(part), "methods"),
    }
    return request.model_copy(update=chosen)


def style(document: Section, study: Study) -> Style:
    """The study's `style`, with a place among the colours for each method."""
    entry, methods = document.get("style") or Section(), study.methods()
    parts = (document[part] for part in ("transfer", "meta") if part in document)
    written = [label for part in parts for label in labelled(part["methods"], 1)]
    with error_context(entry, "style", line=document.lines.get("style")):
        if isinstance(entry, Section):
            refuse_unknown(entry, Style.model_fields.keys() - {"places"})
        found = Style.model_validate(entry)
        _require_known("method", found.colors, {*methods, *written}, "colors")
        order = _with_sweeps("method", found.order, methods, "order")
    labels = (one for base in written for one in (base, *methods) if one.partition("@")[0] == base)
    places = colour_places(labels, {}, found.colors.values())
    return found.model_copy(update={"order": order, "places": places})


def _with_sweeps(
    what: str, chosen: tuple[str, ...] | None, labels: list[str], key: str
) -> tuple[str, ...] | None:
    """A sweep's label stands for all of its values."""
    _require_known(what, chosen or (), {*labels, *(one.partition("@")[0] for one in labels)}, key)
    found = (one for name in chosen or () for one in labels if name in (one, one.partition("@")[0]))
    return tuple(dict.fromkeys(found)) or None


def _require_known(what: str, names: Iterable[str], valid: Collection[str], key: str) -> None:
    for name in names:
        if name not in valid:
            raise InputError(unknown(what, name, valid), (key,))
