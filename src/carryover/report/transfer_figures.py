"""The figures that any study with a transfer part gets."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
from matplotlib.axes import Axes

from carryover.analysis.across_tasks import MIN_SEEDS
from carryover.analysis.baselines import baselines
from carryover.analysis.files import Tables
from carryover.analysis.names import Names
from carryover.report import panels
from carryover.report.figure import Figure, Panel
from carryover.report.learning_curves import returns_figure
from carryover.report.panels import estimates_panel, training_figure
from carryover.report.style import Looks
from carryover.study.index import SOURCE
from carryover.study.study import Study

_ACROSS_NOTE = (
    "Each task's area is scaled so that a random policy scores 0 and the best of these methods 1. "
    "A method counts with the seeds that it has on every task, and not at all if it misses one. "
    f"Intervals are 95% confidence intervals over seeds, and need {MIN_SEEDS} seeds."
)


def figures(study: Study, tables: Tables, looks: Looks) -> Iterator[Figure]:
    given = study, tables, looks
    yield from panels.in_sets(_differences, panels.MOST_CURVES, *given)
    yield from panels.in_sets(_learning_curves, panels.MOST_CURVES, *given)
    if "comparisons" in tables and baselines(study):
        yield from panels.in_sets(_paired_areas, panels.MOST_ROWS, *given)
    if "iqm" in tables:
        yield from panels.in_sets(_across_tasks, panels.MOST_ROWS, *given)
        yield from panels.in_sets(_performance_profiles, panels.MOST_CURVES, *given)
    runs = tables["curves"][tables["curves"]["method"] == SOURCE]
    # A policy that a method trains apart is scored once, and has no curve.
    if len(runs := runs[runs.groupby("key")["steps"].transform("max") > 0]):
        runs = runs.assign(task=runs["key"].map(tables["sources"].set_index("key")["task"]))
        caption = "Training of the source policies on the robots before the shift."
        texts = "source-curves", "Learning on the source", caption
        figure = training_figure(*texts, runs, "return", "Return", looks)
        yield replace(figure, panels=[replace(p, x_label="Source steps") for p in figure.panels])


def _differences(study: Study, tables: Tables, looks: Looks) -> Iterator[Figure]:
    yield panels.differences_figure("differences", "transfer", study, tables, looks)


def _learning_curves(study: Study, tables: Tables, looks: Looks) -> Iterator[Figure]:
    title = "Learning on the target"
    caption = "Return of the deterministic policy on each target task."
    yield returns_figure("learning-curves", title, caption, tables, looks)
    caption = (
        "Return against target steps on a log axis, which separates methods whose needs differ by "
        "orders of magnitude. Steps in a simulator are not target steps."
    )
    title += ", on a log axis"
    yield returns_figure("learning-curves-log", title, caption, tables, looks, log=True)


def _areas_against(baseline: str, table: pd.DataFrame) -> pd.DataFrame:
    return table[(table["metric"] == "area") & (table["baseline"] == baseline)]


def _paired_areas(study: Study, tables: Tables, looks: Looks) -> Iterator[Figure]:
    baseline = baselines(study)[0]
    means, name = _areas_against(baseline, tables["comparisons"]), Names(study).method(baseline)
    caption = (
        f"Area under the learning curve, minus that of {name} with the same seed and budget. "
        f"To the right of 0, a method learns faster. {panels.DOTS_NOTE}"
    )
    shown = panels.lead_panels(means, study, tables, looks)
    yield Figure("paired-area", f"Who learns faster than {name}", caption, shown, means)


def _across_tasks(study: Study, tables: Tables, looks: Looks) -> Iterator[Figure]:
    data = tables["iqm"][tables["iqm"]["metric"] == "area"].assign(statistic="iqm")
    shown = [estimates_panel("", "Interquartile mean of area", data, looks, None)]
    if "improvement" in tables:
        baseline = baselines(study)[0]
        chances = _areas_against(baseline, tables["improvement"]).assign(statistic="improvement")
        label = f"Chance of beating {Names(study).method(baseline)}"
        shown.append(estimates_panel("", label, chances, looks, 0.5))
        data = pd.concat([data, chances])
    tasks = tables["scores"]["task"].nunique()
    caption = f"Area under the learning curve over all {tasks} tasks. {_ACROSS_NOTE}"
    yield Figure("across-tasks", "All tasks together", caption, shown, data)


def _performance_profiles(study: Study, tables: Tables, looks: Looks) -> Iterator[Figure]:
    def draw(axes: Axes) -> None:
        for method, rows in tables["profiles"].groupby("method"):
            look = looks[str(method)] | {"marker": ""}
            axes.plot(rows["score"], rows["value"], label=method, **look)
            axes.fill_between(rows["score"], rows["low"], rows["high"], fc=look["color"], alpha=0.1)

    caption = f"The share of runs, over all tasks, whose area exceeds a score. {_ACROSS_NOTE}"
    shown = [Panel("", "Scaled area", "Share of runs above", draw)]
    yield Figure("performance-profiles", "Performance profiles", caption, shown, tables["profiles"])
