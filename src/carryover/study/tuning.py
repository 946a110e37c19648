"""How much tuning each method got, counted from the studies that tried its settings."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from carryover.errors import InputError
from carryover.study.study import Study, Tuning


def refuse_tuned_seeds(study: Study, tuning_seeds: Iterable[int], tuned_in: str) -> None:
    """Refuses a study that can report on any of `tuning_seeds`, in any of its stages."""
    if shared := sorted({*study.first_seeds(study.looks[-1])} & {*tuning_seeds}):
        raise InputError(
            f"this study reports on seed {shared[0]}, which {tuned_in} tunes on. Settings look "
            "too good on the seeds that chose them. Report on seeds below 1000, and tune on "
            "seeds from 1000 up"
        )


def tunings(study: Study, other: Study, file: Path) -> Iterator[Tuning]:
    """Yields, for each method of `study`, how many settings of it the study `other` has run."""
    theirs, finished = _kinds(other), _finished_runs(file)
    for label, kind in _kinds(study).items():
        if tried := [name for name in theirs if theirs[name] == kind]:
            runs = [
                (name, seed)
                for name in tried
                for task in other.tasks_of(kind[0], name)
                for seed in other.first_seeds(other.looks[-1])
                if (task, name, str(seed)) in finished
            ]
            yield Tuning(
                method=label,
                study=file.name,
                settings=len({name for name, _ in runs}),
                seeds=tuple(sorted({seed for _, seed in runs})),
                runs=len(runs),
            )


def _finished_runs(file: Path) -> set[tuple[str, str, str]]:
    """The task, method and seed of each run in the study's tables, here or beside its file."""
    for folder in (Path(), file.parent):
        table = folder / "results" / file.stem / "tables/runs.csv"
        with suppress(OSError, KeyError, ValueError, csv.Error):
            rows = csv.DictReader(table.read_text("utf-8").splitlines())
            return {(row["task"], row["method"], row["seed"]) for row in rows}
    return set()


def _kinds(study: Study) -> dict[str, tuple[str, str]]:
    """Returns each method's part and kind, by label. A user's method has its class as its kind."""
    kinds = {}
    for label, method in study.meta.methods.items() if study.meta else ():
        kinds[label] = "meta", str(method.kind)
    for label, entry in study.transfer.methods.items() if study.transfer else ():
        settings: Any = entry.settings
        kinds[label] = "transfer", settings.code.name if settings.kind == "user" else settings.kind
    return kinds
