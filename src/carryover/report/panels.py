"""The panels that groups of figures share. Every run shows behind the mean of its method."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from carryover.analysis.baselines import of_kind
from carryover.analysis.files import Tables
from carryover.analysis.intervals import intervals_by
from carryover.report.figure import Figure, Panel
from carryover.report.style import GUIDE, Looks
from carryover.study.transfer import TransferPart

SEEDS_NOTE = "Thick lines are means, thin lines are seeds, and any bands are 95% t intervals."
DOTS_NOTE = "Large marks are means over seeds, bars are 95% t intervals, small dots are runs."
MOST_CURVES, MOST_ROWS, _MOST_BANDS = 12, 24, 7

Declare = Callable[[TransferPart, Tables, Looks], Iterator[Figure]]


def in_sets(
    declare: Declare, most: int, part: TransferPart, tables: Tables, looks: Looks
) -> Iterator[Figure]:
    """Methods past the `most` that a panel can show go into more figures, each with `scratch`."""
    scratch = of_kind(part, "scratch")
    others, step = [label for label in part.methods if label != scratch], most - bool(scratch)
    for number, first in enumerate(range(0, max(1, len(others)), step), 1):
        shown = [*others[first : first + step], scratch]
        some = {name: t[t["method"].isin(shown)] for name, t in tables.items() if "method" in t}
        for figure in declare(part, some, looks):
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
        look, own = looks[str(method)], points[runs["method"] == method]
        seeds = np.split(own[:, 1:], np.flatnonzero(np.diff(own[:, 0])) + 1)
        if len(seeds) > 1:
            axes.add_collection(LineCollection(seeds, colors=look["color"], lw=0.3, alpha=0.45))
        at, mean, low, high = bands.to_numpy(float)[rows].T
        if (known := ~np.isnan(mean)).any():
            marker = look["marker"] if markers or len(at) == 1 else ""
            axes.plot(at[known], mean[known], label=method, zorder=3, **look | {"marker": marker})
        if has_bands:
            axes.fill_between(at, low, high, color=look["color"], alpha=0.13, lw=0)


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
    """`y` against target steps, with a panel for each task."""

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
            if runs := row.get("runs"):
                axes.plot(runs, [at + 0.27] * len(runs), ".", color=look["color"], alpha=0.6)

    return Panel(title, x_label, "", draw, rows=list(rows["method"]))


def lead_panels(means: pd.DataFrame, leads: pd.DataFrame, looks: Looks) -> list[Panel]:
    """Paired differences in area from one baseline, with each seed's own behind them."""
    pair = ["task", "method", "baseline"]
    seeds = leads[leads["metric"] == "area"].groupby(pair)["lead"].agg(list).rename("runs")
    return [
        estimates_panel(str(task), f"Area minus {baseline}", rows.join(seeds, on=pair), looks, 0)
        for (task, baseline), rows in means.groupby(["task", "baseline"])
    ]
