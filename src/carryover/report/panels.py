"""The panels that groups of figures share. Every run shows behind the mean of its method."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from carryover.analysis.baselines import baselines
from carryover.analysis.files import Tables
from carryover.analysis.intervals import intervals_by
from carryover.analysis.names import Names
from carryover.analysis.run_tables import PROGRESS_POINTS
from carryover.report.figure import Figure, Panel
from carryover.report.style import GUIDE, Looks
from carryover.study.study import Study

SEEDS_NOTE = "Thick lines are means, thin lines are seeds, and any bands are 95% t intervals."
DOTS_NOTE = "Large marks are means over seeds, bars are 95% t intervals, small dots are runs."
MOST_CURVES, MOST_ROWS, _MOST_BANDS = 12, 24, 7

Declare = Callable[[Study, Tables, Looks], Iterator[Figure]]


def in_sets(
    declare: Declare, most: int, study: Study, tables: Tables, looks: Looks, part: str = "transfer"
) -> Iterator[Figure]:
    """Yields the figures of `declare`, split into sets of at most `most` methods.

    Each set includes the baseline.
    """
    baseline = baselines(study, ("scratch",)) if part == "transfer" else []
    present = set(tables["scores" if part == "transfer" else "regret"]["method"])
    others = [one for one in study.methods(part) if one in present and one not in baseline]
    step = most - len(baseline)
    for number, first in enumerate(range(0, max(1, len(others)), step), 1):
        shown = [*others[first : first + step], *baseline]
        some = {name: t[t["method"].isin(shown)] for name, t in tables.items() if "method" in t}
        for figure in declare(study, {**tables, **some}, looks):
            name, title = f"{figure.name}-set-{number}", f"{figure.title}, set {number}"
            yield figure if number == 1 else replace(figure, name=name, title=title)


def curves(
    runs: pd.DataFrame, x: str, y: str, looks: Looks, axes: Axes, markers: bool = False
) -> None:
    """Draw each method's `y` against `x`, from one row per seed and `x`."""
    runs, means = runs.sort_values(["method", "seed", x]), intervals_by(runs, ["method", x], y)
    # Many bands would blend into one grey, and a band from two seeds would fill the panel.
    has_bands = runs["method"].nunique() <= _MOST_BANDS and runs["seed"].nunique() > 2
    points, bands = runs[["seed", x, y]].to_numpy(float), means[[x, "value", "low", "high"]]
    for method, rows in means.groupby("method").indices.items():
        look, of_method = looks[str(method)], points[runs["method"] == method]
        seeds = np.split(of_method[:, 1:], np.flatnonzero(np.diff(of_method[:, 0])) + 1)
        if len(seeds) > 1:
            axes.add_collection(LineCollection(seeds, colors=look["color"], lw=0.3, alpha=0.45))
        at, mean, low, high = bands.to_numpy(float)[rows].T
        if (known := ~np.isnan(mean)).any():
            marker = look["marker"] if markers or len(at) == 1 else ""
            axes.plot(at[known], mean[known], label=method, zorder=3, **look | {"marker": marker})
        if has_bands:
            axes.fill_between(at, low, high, color=look["color"], alpha=0.13, lw=0)


def on_common_steps(progress: pd.DataFrame, column: str) -> pd.DataFrame:
    """Seeds record at different steps, so interpolate them over the range that they all cover."""
    rows = []
    for (task, method), runs in progress.groupby(["task", "method"]):
        seeds, steps, values = runs[["seed", "steps", column]].dropna().to_numpy().T
        rows_of_seed = {int(seed): seeds == seed for seed in np.unique(seeds)}
        if len(rows_of_seed) == runs["seed"].nunique():
            first = max(steps[at][0] for at in rows_of_seed.values())
            last = max(first, min(steps[at][-1] for at in rows_of_seed.values()))
            grid = np.unique(np.linspace(first, last, PROGRESS_POINTS).round().astype(int))
            for seed, at in rows_of_seed.items():
                points = zip(grid, np.interp(grid, steps[at], values[at]), strict=True)
                rows += [(task, method, seed, *point) for point in points]
    return pd.DataFrame(rows, columns=["task", "method", "seed", "steps", column])


def training_figure(
    name: str,
    title: str,
    caption: str,
    runs: pd.DataFrame,
    y: str,
    y_label: str,
    looks: Looks,
    y_limits: tuple[float, float] | None = None,
) -> Figure:
    """Returns a figure of `y` against target steps, with a panel for each task."""

    def draw(rows: pd.DataFrame, axes: Axes) -> None:
        curves(rows, "steps", y, looks, axes)
        axes.set_ylim(y_limits)

    tasks = runs.groupby("task")
    panels = [Panel(str(task), "Target steps", y_label, partial(draw, r)) for task, r in tasks]
    means = intervals_by(runs, ["task", "method", "steps"], y)
    return Figure(name, title, f"{caption} {SEEDS_NOTE}", panels, means)


def estimates_panel(
    title: str, x_label: str, rows: pd.DataFrame, looks: Looks, no_difference: float | None
) -> Panel:
    """A bar for each row's interval, with dots for the values in its column `runs`, if any."""

    def draw(axes: Axes) -> None:
        axes.set_xmargin(0.08)
        if no_difference is not None:
            axes.axvline(no_difference, **GUIDE)
        for at, row in enumerate(rows.to_dict("records")):
            look, bar = looks[row["method"]], [row["low"], row["value"], row["high"]]
            axes.plot(bar, [at] * 3, **look | {"linestyle": "-"}, markevery=[1], ms=4)
            if isinstance(runs := row.get("runs"), list):
                axes.plot(runs, [at + 0.27] * len(runs), ".", color=look["color"], alpha=0.6)

    return Panel(title, x_label, "", draw, rows=list(rows["method"]))


def lead_panels(means: pd.DataFrame, study: Study, tables: Tables, looks: Looks) -> list[Panel]:
    """Differences in area from one baseline, with each seed's own behind the paired ones."""
    pair, name = ["task", "method", "baseline"], Names(study).method
    if (leads := tables.get("leads")) is not None:
        seeds = leads[leads["metric"] == "area"].groupby(pair)["lead"].agg(list).rename("runs")
        means = means.join(seeds, on=pair)
    return [
        estimates_panel(str(task), f"Area minus {name(str(baseline))}", rows, looks, 0)
        for (task, baseline), rows in means.groupby(["task", "baseline"])
    ]
