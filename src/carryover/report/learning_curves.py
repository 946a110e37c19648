"""Learning curves that show what a method spent, if it left some of its budget unused."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from carryover.analysis.files import Tables
from carryover.report.figure import Figure, Panel
from carryover.report.panels import estimates_panel, training_figure
from carryover.report.style import Looks

_RUN = ["task", "method", "seed"]
_NEARLY_ALL = 0.95
"""Steps come in batches, so every run may leave a few unused."""
_RING: dict[str, Any] = {
    "marker": "o",
    "ls": "",
    "ms": 4.5,
    "mfc": "white",
    "mew": 0.9,
    "zorder": 4,
}
_RING_NOTE = "A ring marks where a method stopped using the target, and its curve is flat after it."
_BESIDE_NOTE = "Beside each task, the final return against the steps that it took in a simulator."


def returns_figure(
    name: str, title: str, caption: str, tables: Tables, looks: Looks, log: bool = False
) -> Figure:
    """Return against target steps. On a log axis, it shows the early evaluations too."""
    points, stops = _until_spent(tables, with_early=log)
    # With one evaluation after step 0, a log axis would have no line to draw.
    counts = points[points["steps"] > 0].groupby("task")["steps"].nunique()
    linear = counts.index[counts == 1]
    if log:
        points = points[(points["steps"] > 0) | points["task"].isin(linear)]
    rings = stops[stops["target_steps"] > 0] if log else stops
    on_drawn_tasks = stops["task"].isin(points["task"])
    shows_simulator = log and bool((stops.loc[on_drawn_tasks, "simulator_steps"] > 0).any())
    notes = [caption, _RING_NOTE] if len(rings) else [caption]
    if shows_simulator:
        notes.append(_BESIDE_NOTE)
    figure = training_figure(name, title, " ".join(notes), points, "return", "Return", looks)
    shown, drawn = [], tables["scores"][tables["scores"]["task"].isin(points["task"])]
    for panel in figure.panels:
        if not (on_task := points[points["task"] == panel.title])["steps"].any():
            seeds = on_task.groupby("method")["return"].agg(list).rename("runs")
            rows = figure.data[figure.data["task"] == panel.title].join(seeds, on="method")
            shown.append(
                estimates_panel(panel.title, "Return, with no target step", rows, looks, None)
            )
            continue
        ringed = partial(_with_rings, panel, rings[rings["task"] == panel.title], looks)
        shown.append(replace(panel, draw=ringed, log_x=log and panel.title not in linear))
        if shows_simulator:
            draw = partial(_simulator_steps, drawn, panel.title, looks)
            shown.append(Panel(panel.title, "Simulator steps", "Final return", draw))
    spent = tables["scores"].groupby(_RUN[:2])[["target_steps", "simulator_steps"]].mean()
    data = figure.data.join(spent, on=_RUN[:2]) if len(stops) else figure.data
    return replace(figure, panels=shown, data=data, columns=2 if shows_simulator else None)


def _until_spent(tables: Tables, with_early: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The curves, and a row for each method and task that stopped early, from its last seed."""
    grid, scores = tables["curves"], tables["scores"].dropna(subset="target_steps")
    every = pd.concat([grid, tables.get("early_curves")]).sort_values([*_RUN, "steps"])
    budgets = grid.groupby(_RUN[:2])["steps"].max().rename("budget")
    # A curve that short would be hidden in the axis.
    longest = budgets.groupby("task").transform("max")
    scores = scores.join(budgets.mask(budgets < (1 - _NEARLY_ALL) * longest, longest), on=_RUN[:2])
    is_early = scores["target_steps"] < _NEARLY_ALL * scores["budget"]
    stopped = scores[is_early.groupby([scores["task"], scores["method"]]).transform("any")]
    curves, rows = dict(iter(every.groupby(_RUN))) if len(stopped) else {}, []
    for (task, method), runs in stopped.groupby(_RUN[:2]):
        first = curves[task, method, runs["seed"].iloc[0]]["steps"].to_numpy(int)
        common = np.union1d(first, runs[["target_steps", "budget"]].to_numpy(int))
        for run in runs.to_dict("records"):
            curve = curves[task, method, run["seed"]]
            curve = curve[curve["steps"] < run["target_steps"]]
            known = [*curve["steps"], run["target_steps"]], [*curve["return"], run["final_return"]]
            values = zip(common, np.interp(common, *known), strict=True)
            rows += [(task, method, run["seed"], *point) for point in values]
    points = (every if with_early else grid)[[*_RUN, "steps", "return"]]
    others = points[~points.set_index(_RUN).index.isin(stopped.set_index(_RUN).index)]
    stops = stopped.groupby(_RUN[:2], as_index=False).agg(
        {"target_steps": "max", "simulator_steps": "mean", "final_return": "mean"}
    )
    return pd.concat([others, pd.DataFrame(rows, columns=points.columns)]).infer_objects(), stops


def _with_rings(panel: Panel, stops: pd.DataFrame, looks: Looks, axes: Axes) -> None:
    panel.draw(axes)
    for row in stops.to_dict("records"):
        colour = looks[row["method"]]["color"]
        axes.plot(row["target_steps"], row["final_return"], color=colour, **_RING)


def _simulator_steps(scores: pd.DataFrame, task: str, looks: Looks, axes: Axes) -> None:
    """Draws final return against simulator steps, on the y axis of the panel to its left."""
    axes.set_xmargin(0.08)
    axes.sharey(axes.figure.axes[-2])
    axes.update_datalim([(0, 0), (scores["simulator_steps"].max(), 0)], updatey=False)
    on_task = scores[scores["task"] == task].dropna(subset="simulator_steps")
    for method, runs in on_task.groupby("method"):
        look, points = looks[str(method)], runs[["simulator_steps", "final_return"]].to_numpy(float)
        axes.plot(*points.T, ".", color=look["color"], alpha=0.6)
        axes.plot(*points.mean(axis=0), **look | {"linestyle": ""}, ms=5, zorder=3)
