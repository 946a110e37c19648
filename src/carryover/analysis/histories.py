"""Tables of what happened during training: evaluations, and a thinned record of updates."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from carryover.analysis.runs import Array, Run

PROGRESS_POINTS = 40
_PROGRESS = (
    *("kl", "entropy", "value_loss", "episode_length", "episode_return"),
    *("intrinsic_mean", "intrinsic_return", "deviation"),
)
_LEVELS = ("steps", "simulator_steps", "beta")
"""These describe a moment, so a thinned row takes their last value, not their mean."""


def evaluations_table(runs: Iterable[Run], on_grid: bool) -> pd.DataFrame:
    rows = [
        (run.entry.task, run.entry.method, run.entry.seed, steps, value, run.entry.key)
        for run in runs
        for steps, value, where in zip(run.steps, run.returns, run.on_grid, strict=True)
        if where == on_grid
    ]
    table = pd.DataFrame(rows, columns=["task", "method", "seed", "steps", "return", "key"])
    return table.sort_values(["task", "method", "seed", "key", "steps"], ignore_index=True)


def progress_table(runs: Iterable[Run]) -> pd.DataFrame:
    """At most `PROGRESS_POINTS` rows a run, each for an equal share of its updates."""
    rows = [
        (run.entry.task, run.entry.method, run.entry.seed, *row)
        for run in runs
        if run.progress
        for row in _thinned(run.progress)
    ]
    table = pd.DataFrame(rows, columns=["task", "method", "seed", *_LEVELS, *_PROGRESS])
    return table.astype({"steps": "Int64", "simulator_steps": "Int64"})


def _thinned(progress: dict[str, Array]) -> list[list[float]]:
    updates = len(progress["steps"])
    edges = np.linspace(0, updates, min(updates, PROGRESS_POINTS) + 1).round().astype(int)
    levels, values = (
        np.stack([progress.get(name, np.full(updates, np.nan)) for name in names], axis=1)
        for names in (_LEVELS, _PROGRESS)
    )
    present = np.isfinite(values)
    sums = np.add.reduceat(np.where(present, values, 0), edges[:-1])
    counts = np.add.reduceat(present.astype(int), edges[:-1])
    means = sums / np.where(counts, counts, np.nan)
    return [
        [steps, simulator_steps, *(float(f"{value:.5g}") for value in (beta, *mean))]
        for (steps, simulator_steps, beta), mean in zip(levels[edges[1:] - 1], means, strict=True)
    ]
