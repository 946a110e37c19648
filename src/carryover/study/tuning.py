"""How much tuning each method got, counted from the studies that tried its settings."""

from collections.abc import Iterator
from typing import Any

from carryover.study.study import Study, Tuning


def tunings(study: Study, other: Study, file: str) -> Iterator[Tuning]:
    """What `other` tried of each kind of method that `study` has."""
    theirs = _kinds(other)
    for label, kind in _kinds(study).items():
        if tried := [name for name in theirs if theirs[name] == kind]:
            runs = len(other.seeds) * sum(len(other.tasks_of(kind[0], name)) for name in tried)
            yield Tuning(
                method=label, study=file, settings=len(tried), seeds=other.seeds, runs=runs
            )


def _kinds(study: Study) -> dict[str, tuple[str, str]]:
    """Each method's part and kind. That of a user's method is its class."""
    kinds = {}
    for label, method in study.meta.methods.items() if study.meta else ():
        kinds[label] = "meta", str(method.kind)
    for label, entry in study.transfer.methods.items() if study.transfer else ():
        settings: Any = entry.settings
        kinds[label] = "transfer", settings.code.name if settings.kind == "user" else settings.kind
    return kinds
