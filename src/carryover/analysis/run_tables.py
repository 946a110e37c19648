"""The per-run tables. Each row depends on its own run alone, so `verify` can compare them."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from carryover.analysis.names import FITTED
from carryover.arrays import Array
from carryover.errors import InputError
from carryover.store.folder import StoredRun
from carryover.study.index import SOURCE, Entry
from carryover.study.study import Study

COSTS = ("target_steps", "simulator_steps", "diverged")
LOGGED, WORST = "logged_steps", "worst_tenth"
EARLIER = ("earlier_steps", "earlier_fit_steps")
PROGRESS_POINTS = 40
_LEVELS = ("steps", "simulator_steps", "beta")
"""These describe a moment, so a thinned row takes their last value, not their mean."""
_TASK, _FAMILY = ("task", "method", "seed"), ("family", "method", "seed")
FIRST_COLUMNS = {
    "runs": (*Entry.model_fields, *COSTS, "digest", "numerics_probe", "random_return", LOGGED),
    "curves": (*_TASK, "steps", "return", "key"),
    "early_curves": (*_TASK, "steps", "return", "key"),
    "robot_returns": (*_TASK, "policy", "robot_of", "side", "return", "key"),
    "progress": (
        *(*_TASK, *_LEVELS, "kl", "entropy", "value_loss", "episode_length", "episode_return"),
        *("intrinsic_mean", "intrinsic_return", "deviation"),
    ),
    "regret": (
        *(*_FAMILY, "tasks_seen", "transfer_regret"),
        *("lambda", "bias_error", "bias_bound", "nu_min", "sigma_max"),
    ),
    "episodes": (*_FAMILY, "episode", "regret"),
    "probes": (*_FAMILY, "probe", "point", "theory", "regret", "tasks", "covered"),
    "regret_bounds": (*_FAMILY, "theorem", "regret", "bound", "ceiling", "episodes_to_bind"),
    "run_families": (*_FAMILY, "kind", "states", "actions", "d", "d_next", "variance"),
}
"""Any other columns follow these, sorted."""
RUN_TABLES = tuple(FIRST_COLUMNS)
_META_FILES = {
    "regret": "regret.csv",
    "episodes": "episodes.csv",
    "probes": "probes.csv",
    "regret_bounds": "bounds.csv",
}

Columns = dict[str, Any]
"""One run's rows of one table: an array for each column, or one value for all of its rows."""


def run_tables(study: Study, stored: dict[Entry, StoredRun]) -> dict[str, pd.DataFrame]:
    """Every table of `RUN_TABLES`, for any subset of the study's runs. Some may have no rows.

    `robot_returns` has none, as it needs a simulator. The workflow fills it in.
    """
    pieces: dict[str, list[Columns]] = defaultdict(list)
    for entry in sorted(stored, key=lambda e: (e.part, e.task, e.method, e.seed, e.key)):
        for name, columns in _rows(study, entry, stored[entry]):
            pieces[name].append(columns)
    return {name: _stacked(pieces[name], first) for name, first in FIRST_COLUMNS.items()}


def _stacked(pieces: list[Columns], first: tuple[str, ...]) -> pd.DataFrame:
    """pandas would take ten times as long to make a frame for each run and join them."""
    names = [*first, *sorted({name for piece in pieces for name in piece} - {*first})]
    cells: dict[str, list[Any]] = {name: [] for name in names}
    for piece in pieces:
        rows = max(len(value) if isinstance(value, np.ndarray) else 1 for value in piece.values())
        for name in names:
            value = piece.get(name, np.nan)
            cells[name] += value.tolist() if isinstance(value, np.ndarray) else [value] * rows
    counts = {"steps", *COSTS, LOGGED} & {*first}
    return pd.DataFrame(cells).astype(dict.fromkeys(counts, "Int64"))


def _rows(study: Study, entry: Entry, run: StoredRun) -> Iterator[tuple[str, Columns]]:
    result = run.json("result.json")
    hashes = {"digest": run.digest, "numerics_probe": run.probe}
    outcome = {
        name: result[name] for name in (*COSTS, *EARLIER, WORST, "random_return") if name in result
    }
    outcome |= {LOGGED: result.get(LOGGED, 0)} | ({FITTED: 1} if result.get(FITTED) else {})
    yield "runs", entry.model_dump() | hashes | outcome
    if study.meta and entry.part == "meta":
        labels = {"family": entry.task, "method": entry.method, "seed": entry.seed}
        kind = study.meta.families[entry.task].kind
        yield "run_families", labels | {"kind": kind} | result["family"]
        for name, file in _META_FILES.items():
            if file in run.checksums:
                rows = pd.read_csv(run.folder / file)
                yield name, labels | {str(title): cells.to_numpy() for title, cells in rows.items()}
        return
    labels = {"task": entry.task, "method": entry.method, "seed": entry.seed}
    curve = _columns(run, "curve.csv")
    if not curve or not np.isfinite(curve["return"]).all():
        raise InputError(
            f"{run.folder} has an evaluation with no finite return, which no table may hide. "
            "See the run's log, then change or remove its task or method"
        )
    for name, on_grid in (("curves", 1), ("early_curves", 0)):
        if (kept := curve["on_grid"] == on_grid).any():
            points = {title: curve[title][kept] for title in ("steps", "return")}
            yield name, labels | points | {"key": entry.key}
    if entry.method != SOURCE and (progress := _columns(run, "progress.csv")):
        yield "progress", labels | _thinned(progress)


def _thinned(progress: dict[str, Array]) -> Columns:
    """Returns at most `PROGRESS_POINTS` rows, each summarising an equal share of the updates."""
    updates = len(progress["steps"])
    edges = np.linspace(0, updates, min(updates, PROGRESS_POINTS) + 1).round().astype(int)
    thinned = {}
    for name, values in progress.items():
        present = np.isfinite(values)
        sums = np.add.reduceat(np.where(present, values, 0), edges[:-1])
        counts = np.add.reduceat(present.astype(int), edges[:-1])
        kept = values[edges[1:] - 1] if name in _LEVELS else sums / np.where(counts, counts, np.nan)
        if name not in ("steps", "simulator_steps"):
            kept = np.array([float(f"{value:.5g}") for value in kept])
        title = name
        # A method's scalar must not replace a column that names the run.
        while title in (*_TASK, "key") or (title != name and title in progress):
            title += "_"
        thinned[title] = kept
    return thinned


def _columns(run: StoredRun, name: str) -> dict[str, Array]:
    """A file's columns of numbers, with NaN for empty cells."""
    if name not in run.checksums:
        return {}
    with (run.folder / name).open(encoding="utf-8", newline="") as file:
        columns = zip(*filter(None, csv.reader(file)), strict=True)
        return {
            title: np.array([float(cell or "nan") for cell in cells])
            for title, *cells in columns
            if cells
        }
