"""A study's transfer runs, read from their folders. A missing run is an error."""

import csv
from collections import defaultdict
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from carryover.errors import InputError
from carryover.runs.folder import StoredRun, open_run
from carryover.study.index import SOURCE, Entry, Index

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Run:
    """`steps` and `returns` hold every evaluation, and `on_grid` marks those of the even grid."""

    entry: Entry
    spec: dict[str, Any]
    result: dict[str, Any]
    steps: NDArray[np.int64]
    returns: Array
    on_grid: NDArray[np.bool_]
    progress: dict[str, Array]


Groups = dict[tuple[str, str], list[Run]]
"""Runs by task and method, both sorted, and then in the order of their seeds."""


def open_runs(index: Index, results: Path) -> dict[Entry, StoredRun]:
    """Verify that every run of the study is there and whole."""
    _require_every_run(index)
    entries = sorted(index.runs, key=lambda e: (e.part, e.task, e.method, e.seed, e.key))
    stored = {entry: open_run(results / entry.path) for entry in entries}
    for entry, run in stored.items():
        if run.key != entry.key:
            raise InputError(
                f"{run.folder} holds the run {run.key}, not {entry.key}. "
                "Delete that folder and run the study again"
            )
    return stored


def _require_every_run(index: Index) -> None:
    study, wanted = index.study, set[tuple[str, str, str, int]]()
    if study.transfer:
        wanted |= {
            *product(["transfer"], study.transfer.tasks, study.transfer.methods, study.seeds)
        }
    if study.meta:
        wanted |= {*product(["meta"], study.meta.families, study.meta.methods, study.seeds)}
    missing = wanted - {(run.part, run.task, run.method, run.seed) for run in index.runs}
    if missing:
        _, task, method, seed = min(missing)
        raise InputError(
            f"{len(missing)} of the study's runs are missing, such as {method} on {task} with "
            f"seed {seed}. Tables need every run: run the study again"
        )


def read_groups(stored: dict[Entry, StoredRun]) -> tuple[Groups, Groups]:
    """The runs on target tasks, and the runs that trained their source policies."""
    runs = [_read(entry, run) for entry, run in stored.items() if entry.part == "transfer"]
    targets: Groups = defaultdict(list)
    for run in runs:
        if run.entry.method != SOURCE:
            targets[run.entry.task, run.entry.method].append(run)
    return dict(targets), _source_groups(runs)


def _source_groups(runs: list[Run]) -> Groups:
    """Name sources after their robot, and after the first task they serve if it has variants."""
    served = {run.entry.source_key: run.entry.task for run in reversed(runs)}
    variants: dict[str, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        if run.entry.method == SOURCE:
            variants[run.entry.task][served.get(run.entry.key, "no task")].append(run)
    return {
        (robot if len(by_task) == 1 else f"{robot} (for {task})", SOURCE): by_task[task]
        for robot, by_task in variants.items()
        for task in sorted(by_task)
    }


def _read(entry: Entry, stored: StoredRun) -> Run:
    curve = _columns(stored, "curve.csv")
    if not curve or not np.isfinite(curve["return"]).all():
        raise InputError(
            f"{stored.folder} has an evaluation with no finite return, which no table may hide. "
            "See the run's log, then change or remove its task or method"
        )
    order = np.argsort(curve["steps"], kind="stable")
    return Run(
        entry,
        stored.json("spec.json")["run"],
        stored.json("result.json"),
        curve["steps"][order].astype(np.int64),
        curve["return"][order],
        curve["on_grid"][order] == 1,
        _columns(stored, "progress.csv"),
    )


def _columns(stored: StoredRun, name: str) -> dict[str, Array]:
    """A file's columns, with NaN for empty cells. pandas would take ten times as long."""
    if name not in stored.checksums:
        return {}
    with (stored.folder / name).open(encoding="utf-8", newline="") as file:
        columns = zip(*filter(None, csv.reader(file)), strict=True)
        return {
            title: np.array([float(cell or "nan") for cell in cells])
            for title, *cells in columns
            if cells
        }
