"""The marks that figures share. Every run shows behind the mean of its method."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from carryover.analysis.intervals import intervals_by
from carryover.report.style import GUIDE, Look

SEEDS_NOTE = "Thick lines are means over seeds, bands are 95% t intervals, thin lines are runs."
DOTS_NOTE = "Large marks are means over seeds, bars are 95% t intervals, small dots are runs."
_MOST_BANDS = 6


def curves(
    axes: Axes,
    frame: pd.DataFrame,
    x: str,
    y: str,
    looks: Mapping[str, Look],
    by: str = "method",
    markers: bool = False,
) -> None:
    """Draw `y` against `x` for each value of `by`, from one row per seed and `x`."""
    frame = frame.sort_values([by, "seed", x])
    means = dict(iter(intervals_by(frame, [by, x], y).groupby(by)))
    for label, runs in frame.groupby(by):
        look, mean = looks[str(label)], means[label]
        starts = np.flatnonzero(np.diff(runs["seed"].to_numpy())) + 1
        lines = np.split(runs[[x, y]].to_numpy(dtype=float), starts)
        if len(lines) > 1:
            axes.add_collection(LineCollection(lines, colors=look.colour, lw=0.3, alpha=0.45))
        marker = look.marker if markers or len(mean) == 1 else ""
        axes.plot(mean[x], mean["value"], label=label, marker=marker, zorder=3, **look.line)
    # The runs set the limits: a band from two seeds is many times as wide as they are.
    limits = axes.dataLim.frozen()
    for label, mean in means.items():
        alpha = 0.13 if len(means) <= _MOST_BANDS else 0.05
        colour = looks[str(label)].colour
        axes.fill_between(mean[x], mean["low"], mean["high"], color=colour, alpha=alpha, lw=0)
    axes.dataLim.set(limits)


def dots(
    axes: Axes,
    frame: pd.DataFrame,
    x: str,
    rows: Sequence[str],
    looks: Mapping[str, Look],
    by: str = "method",
) -> None:
    """Draw `x` along the panel's `rows`, which are values of `by`, from one row per seed."""
    means = intervals_by(frame, [by], x).set_index(by)
    for label, runs in frame.groupby(by):
        look, row, mean = looks[str(label)], rows.index(str(label)), means.loc[str(label)]
        axes.plot(runs[x], [row + 0.25] * len(runs), ".", color=look.colour, alpha=0.6)
        bar(axes, row, float(mean["value"]), float(mean["low"]), float(mean["high"]), look)


def bar(axes: Axes, row: int, value: float, low: float, high: float, look: Look) -> None:
    """Draw an estimate and its interval along one of the panel's rows."""
    axes.plot(
        [low, value, high], [row] * 3, color=look.colour, marker=look.marker, markevery=[1], ms=4
    )


def guide(axes: Axes, y: float, label: str = "") -> None:
    """Draw a level to compare with."""
    axes.axhline(y, color=GUIDE, lw=0.6, linestyle=(0, (6, 3)), label=label, zorder=1)
