"""The marks that figures share. Every run shows behind the mean of its method."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import seaborn
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from carryover.analysis.intervals import intervals_by
from carryover.report.style import Look

SEEDS_NOTE = "Thick lines are means, thin lines are seeds, and any bands are 95% t intervals."
DOTS_NOTE = "Large marks are means over seeds, bars are 95% t intervals, small dots are runs."
_MOST_BANDS = 7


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
    if frame.empty:
        return
    table = intervals_by(frame, [by, x], y)
    means = {str(label): mean for label, mean in table.groupby(by)}
    for label, runs in frame.sort_values([by, "seed", x]).groupby(by):
        starts = np.flatnonzero(np.diff(runs["seed"].to_numpy())) + 1
        lines, colour = (
            np.split(runs[[x, y]].to_numpy(dtype=float), starts),
            looks[str(label)].colour,
        )
        if len(lines) > 1:
            axes.add_collection(LineCollection(lines, colors=colour, lw=0.3, alpha=0.45))
    table = table.dropna(subset="value")
    labels, before = list(table[by].unique()), len(axes.lines)
    if labels:
        palette = {label: looks[label].colour for label in labels}
        options = {"hue_order": labels, "palette": palette, "estimator": None, "legend": False}
        seaborn.lineplot(table, x=x, y="value", hue=by, ax=axes, zorder=3, **options)
    for label, line in zip(labels, axes.lines[before:], strict=True):
        marker = looks[label].marker if markers or len(means[label]) == 1 else ""
        line.set(label=label, marker=marker, markeredgewidth=0, **looks[label].line)
    # Many bands would blend into one grey, and a band from two seeds would fill the panel.
    if len(means) <= _MOST_BANDS and frame["seed"].nunique() > 2:
        for label, mean in means.items():
            colour = looks[label].colour
            axes.fill_between(mean[x], mean["low"], mean["high"], color=colour, alpha=0.13, lw=0)


def bar(axes: Axes, row: int, value: float, low: float, high: float, look: Look) -> None:
    """Draw an estimate and its interval along one of the panel's rows."""
    axes.plot(
        [low, value, high], [row] * 3, color=look.colour, marker=look.marker, markevery=[1], ms=4
    )
