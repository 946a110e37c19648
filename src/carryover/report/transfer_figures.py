"""The figures of a study's transfer part. Adapt-to-Learn's own are in `atl_figures`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from carryover.analysis.baselines import of_kind
from carryover.analysis.files import Tables
from carryover.analysis.intervals import intervals_by
from carryover.report import marks
from carryover.report.figure import Figure, Panel
from carryover.report.style import GUIDE, Look, looks
from carryover.study.index import SOURCE
from carryover.study.transfer import TransferPart

MOST_CURVES, MOST_ROWS = 12, 24
STEPS = "Target steps"
_BY_METHOD = (
    *("curves", "early_curves", "progress", "comparisons", "leads", "ablation"),
    *("iqm", "improvement", "profiles"),
)
_ACROSS_NOTE = (
    "Each task's area is scaled so that a random policy scores 0 and the best method 1. "
    "Intervals are 95% stratified bootstrap intervals."
)

Looks = Mapping[str, Look]
Maker = Callable[[TransferPart, Tables, Looks], Iterator[Figure]]


def figures(part: TransferPart, tables: Tables, make: Maker, most: int) -> Iterator[Figure]:
    """Methods past the `most` that a panel can show go into more figures, each with `scratch`."""
    look, scratch = looks(part.methods), of_kind(part, "scratch")
    others = [label for label in part.methods if label != scratch]
    step = most - bool(scratch)
    for number, first in enumerate(range(0, max(1, len(others)), step), 1):
        shown = [*others[first : first + step], scratch]
        some = {
            name: tables[name][tables[name]["method"].isin(shown)]
            for name in _BY_METHOD
            if name in tables
        }
        for figure in make(part, some, look):
            name, title = f"{figure.name}-set-{number}", f"{figure.title}, set {number}"
            yield figure if number == 1 else replace(figure, name=name, title=title)


def curve_panels(
    frame: pd.DataFrame, y: str, y_label: str, look: Looks, y_limits: Sequence[float] = ()
) -> list[Panel]:
    def draw(runs: pd.DataFrame, axes: Axes) -> None:
        marks.curves(axes, runs, "steps", y, look)
        if y_limits:
            axes.set_ylim(*y_limits)

    return [
        Panel(str(task), STEPS, y_label, partial(draw, runs))
        for task, runs in frame.groupby("task")
    ]


def curve_data(frame: pd.DataFrame, y: str) -> pd.DataFrame:
    return intervals_by(frame, ["task", "method", "steps"], y)


def learning_curves(part: TransferPart, tables: Tables, look: Looks) -> Iterator[Figure]:
    curves = tables["curves"]
    yield Figure(
        "learning-curves",
        "Learning on the target",
        f"Return of the deterministic policy on each target task. {marks.SEEDS_NOTE}",
        curve_panels(curves, "return", "Return", look),
        curve_data(curves, "return"),
    )
    early = pd.concat([curves, *([tables["early_curves"]] if "early_curves" in tables else [])])
    early = early[early["steps"] > 0]
    yield Figure(
        "learning-curves-log",
        "Learning on the target, on a log axis",
        "Return against target steps on a log axis, which separates methods whose needs differ by "
        f"orders of magnitude. Steps in a simulator are not counted. {marks.SEEDS_NOTE}",
        [replace(p, x_scale="log") for p in curve_panels(early, "return", "Return", look)],
        curve_data(early, "return"),
    )


def estimates(frame: pd.DataFrame, look: Looks, level: float | None, axes: Axes) -> None:
    """One bar for each row of `frame`, and a line at the level that means no difference."""
    if level is not None:
        axes.axvline(level, color=GUIDE, lw=0.6)
    for at, row in enumerate(frame.to_dict("records")):
        marks.bar(axes, at, row["value"], row["low"], row["high"], look[row["method"]])
    axes.set_xmargin(0.08)


def lead_panels(leads: pd.DataFrame, scores: pd.DataFrame, look: Looks) -> list[Panel]:
    """Paired differences in area from one baseline, with each seed's own behind them."""

    def draw(frame: pd.DataFrame, runs: pd.DataFrame, axes: Axes) -> None:
        estimates(frame, look, 0, axes)
        for at, method in enumerate(frame["method"]):
            seeds = runs.loc[runs["method"] == method, "lead"]
            axes.plot(seeds, [at + 0.27] * len(seeds), ".", color=look[method].colour, alpha=0.6)

    return [
        Panel(
            str(task),
            f"Area less that of {frame['baseline'].iloc[0]}",
            "",
            partial(draw, frame, scores[scores["task"] == task]),
            rows=list(frame["method"]),
        )
        for task, frame in leads.groupby("task")
    ]


def paired_areas(part: TransferPart, tables: Tables, look: Looks) -> Iterator[Figure]:
    if "comparisons" not in tables:
        return
    baseline = of_kind(part, "scratch") or of_kind(part, "warm-start")
    leads, runs = (
        table[(table["baseline"] == baseline) & (table["metric"] == "area")]
        for table in (tables["comparisons"], tables["leads"])
    )
    yield Figure(
        "paired-area",
        f"Who learns faster than {baseline}",
        f"Area under the learning curve, less that of {baseline} with the same seed and budget. "
        f"A bar wholly to the right of 0 means faster learning. {marks.DOTS_NOTE}",
        lead_panels(leads, runs, look),
        leads,
    )


def across_tasks(part: TransferPart, tables: Tables, look: Looks) -> Iterator[Figure]:
    if "iqm" not in tables:
        return
    means = tables["iqm"][tables["iqm"]["metric"] == "area"]
    draw = partial(estimates, means, look, None)
    panels = [Panel("", "Interquartile mean of area", "", draw, rows=list(means["method"]))]
    data = [means.assign(statistic="iqm")]
    if "improvement" in tables:
        baseline = of_kind(part, "scratch") or of_kind(part, "warm-start")
        chances = tables["improvement"]
        chances = chances[(chances["metric"] == "area") & (chances["baseline"] == baseline)]
        label, draw = f"Chance of beating {baseline}", partial(estimates, chances, look, 0.5)
        panels.append(Panel("", label, "", draw, rows=list(chances["method"])))
        data.append(chances.assign(statistic="improvement"))
    yield Figure(
        "across-tasks",
        "All tasks together",
        f"Area under the learning curve over all {len(part.tasks)} tasks. {_ACROSS_NOTE}",
        panels,
        pd.concat(data),
    )


def performance_profiles(part: TransferPart, tables: Tables, look: Looks) -> Iterator[Figure]:
    if "profiles" not in tables:
        return

    def profiles(axes: Axes) -> None:
        for method, rows in tables["profiles"].groupby("method"):
            own = look[str(method)]
            axes.plot(rows["score"], rows["value"], label=method, **own.line)
            axes.fill_between(rows["score"], rows["low"], rows["high"], fc=own.colour, alpha=0.1)

    yield Figure(
        "performance-profiles",
        "Performance profiles",
        f"The share of runs, over all tasks, whose area is above a given score. {_ACROSS_NOTE}",
        [Panel("", "Scaled area", "Share of runs above", profiles)],
        tables["profiles"],
    )


def source_curves(tables: Tables) -> Iterator[Figure]:
    runs = tables["curves"][tables["curves"]["method"] == SOURCE]
    if runs.empty:
        return
    runs = runs.assign(task=runs["key"].map(tables["sources"].set_index("key")["task"]))
    panels = curve_panels(runs, "return", "Return", looks([SOURCE]))
    yield Figure(
        "source-curves",
        "Learning on the source",
        f"Training of the source policies on the robots before the shift. {marks.SEEDS_NOTE}",
        [replace(panel, x_label="Source steps") for panel in panels],
        curve_data(runs, "return"),
    )
