"""The panels that groups of figures share."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from carryover.analysis.baselines import baselines_of
from carryover.analysis.files import Tables
from carryover.analysis.intervals import intervals_by
from carryover.analysis.names import Names
from carryover.analysis.run_tables import PROGRESS_POINTS
from carryover.report.differences import asked_differences
from carryover.report.figure import BAND, MARGIN, MEAN_LINE, SEED_LINES, TIE_BAND, Figure, Panel
from carryover.report.style import GUIDE, Looks, methods_in_order
from carryover.study.metrics import METRICS
from carryover.study.study import Study

DOTS_NOTE = "Large marks are means, bars are 95% intervals, and small dots are seeds."
MOST_CURVES, MOST_ROWS, _INK_OF_ALL_BANDS = 12, 24, 0.7
_MOST_SEED_LINES_OF_A_METHOD, _MOST_SEED_LINES_OF_A_PANEL = 10, 25

Declare = Callable[[Study, Tables, Looks], Iterator[Figure]]


def in_sets(
    declare: Declare, most: int, study: Study, tables: Tables, looks: Looks, part: str = "transfer"
) -> Iterator[Figure]:
    """Yields the figures of `declare`, split into sets of at most `most` methods.

    Each set includes the baselines, and the methods that its own are claimed to beat.
    """
    present = set(tables["scores" if part == "transfer" else "regret"]["method"])
    shared = present.intersection(baselines_of(study, part))
    sets = [set(shared)]
    for method in (one for one in methods_in_order(study) if one in present):
        rivals = (claim.beats for claim in study.claims.values() if claim.method == method)
        together = {method}.union(*rivals) & present
        if any(together <= shown for shown in sets):
            continue
        if len(sets[-1] | together) > most and sets[-1] != shared:
            sets.append(set(shared))
        sets[-1] |= together
    for number, shown in enumerate(sets, 1):
        some = {name: t[t["method"].isin(shown)] for name, t in tables.items() if "method" in t}
        for figure in declare(study, {**tables, **some}, looks):
            name, title = f"{figure.name}-set-{number}", f"{figure.title}, set {number}"
            yield figure if number == 1 else replace(figure, name=name, title=title)


def curves(
    runs: pd.DataFrame, x: str, y: str, looks: Looks, axes: Axes, markers: bool = False
) -> None:
    """Draw each method's `y` against `x`, from one row per seed and `x`."""
    runs, means = runs.sort_values(["method", "seed", x]), intervals_by(runs, ["method", x], y)
    counts = runs.groupby("method")["seed"].nunique()
    are_few = counts.max() <= _MOST_SEED_LINES_OF_A_METHOD
    are_few &= counts.sum() <= _MOST_SEED_LINES_OF_A_PANEL
    has_seed_lines = are_few if looks.seed_lines is None else looks.seed_lines
    points, bands = runs[["seed", x, y]].to_numpy(float), means[[x, "value", "low", "high"]]
    for method, rows in means.groupby("method").indices.items():
        look, of_method = looks[str(method)], points[runs["method"] == method]
        seeds = np.split(of_method[:, 1:], np.flatnonzero(np.diff(of_method[:, 0])) + 1)
        if has_seed_lines and len(seeds) > 1:
            thin = LineCollection(seeds, colors=look["color"], lw=0.3, alpha=0.45, gid=SEED_LINES)
            axes.add_collection(thin)
        at, mean, low, high = bands.to_numpy(float)[rows].T
        if (known := ~np.isnan(mean)).any():
            marker = look["marker"] if markers or len(at) == 1 else ""
            thick = look | {"marker": marker, "zorder": 3, "gid": MEAN_LINE}
            axes.plot(at[known], mean[known], label=method, **thick)
        # A band from two seeds would fill the panel.
        if len(seeds) > 2:
            alpha = min(0.13, _INK_OF_ALL_BANDS / len(counts))
            axes.fill_between(at, low, high, color=look["color"], alpha=alpha, lw=0, gid=BAND)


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
        if y_limits:
            axes.set_ylim(y_limits)

    tasks = runs.groupby("task")
    panels = [Panel(str(task), "Target steps", y_label, partial(draw, r)) for task, r in tasks]
    means = intervals_by(runs, ["task", "method", "steps"], y)
    return Figure(name, title, caption, panels, means)


def estimates_panel(
    title: str, x_label: str, rows: pd.DataFrame, looks: Looks, no_difference: float | None
) -> Panel:
    """A bar for each row's interval.

    Optional columns add to it: `runs` gives dots, `negligible` a band and `by` a tick.
    """

    def draw(axes: Axes) -> None:
        axes.set_xmargin(0.08)
        if no_difference is not None:
            axes.axvline(no_difference, **GUIDE)
        for at, row in enumerate(rows.to_dict("records")):
            look, bar = looks[row["method"]], [row["low"], row["value"], row["high"]]
            tie, by, height = row.get("negligible", np.nan), row.get("by"), [at - 0.42, at + 0.42]
            if (tie := min(tie, by or np.inf)) > 0:
                axes.fill_betweenx(height, -tie, tie, color="0.88", lw=0, zorder=0, gid=TIE_BAND)
            if by:
                axes.plot([by, by], height, color="black", lw=0.8, gid=MARGIN)
            axes.plot(bar, [at] * 3, **look | {"linestyle": "-"}, markevery=[1], ms=4)
            if isinstance(runs := row.get("runs"), list):
                axes.plot(runs, [at + 0.27] * len(runs), ".", color=look["color"], alpha=0.6)

    return Panel(title, x_label, "", draw, rows=list(rows["method"]))


def differences_figure(name: str, part: str, study: Study, tables: Tables, looks: Looks) -> Figure:
    """Each difference that the study asks about, with a panel for each task and metric."""
    data = asked_differences(study, tables).drop(columns="decimals")
    data, shown = data[data["task"].isin(study.tasks(part))], []
    for (task, metric), rows in data.groupby(["task", "metric"]):
        show, lead = Names.of(study, tables).on([str(task)]).method, METRICS[str(metric)].lead
        labels = rows["method"].map(show) + " vs " + rows["baseline"].map(show)
        if data["seeds"].nunique() > 1:
            labels += ", " + rows["seeds"].astype(str) + " seeds"
        x_label = lead.capitalize() if lead.endswith("saved") else f"Lead in {lead}"
        shown.append(replace(estimates_panel(str(task), x_label, rows, looks, 0), rows=[*labels]))
    caption = (
        "How far the first method leads the second, with the 95% interval that decides its "
        "verdict. To the right of 0, the first is better."
    )
    title = "Differences in regret" if part == "meta" else "Differences between methods"
    return Figure(name, title, caption, shown, data)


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
