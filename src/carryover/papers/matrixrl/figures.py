"""Regret by episode, task and variance, the bias error, the sweeps and the bounds."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from carryover.analysis.files import Tables
from carryover.analysis.intervals import intervals_by
from carryover.analysis.names import Names
from carryover.analysis.runs import final_rows
from carryover.report.figure import Figure, Panel
from carryover.report.panels import MOST_CURVES, curves, differences_figure, in_sets
from carryover.report.style import GUIDE, Looks
from carryover.study.study import MetaPart, Study

_MOST_POINTS = 100
_RUN = ["family", "method", "seed"]
_HOLLOW: dict[str, Any] = {"markerfacecolor": "white", "markeredgewidth": 0.6, "linewidth": 0.6}
_DASHED: dict[str, Any] = GUIDE | {"linestyle": (0, (6, 3))}
_LINEAR_BELOW_ONE: dict[str, Any] = {"linthresh": 1, "linscale": 0.5}
_NOTES = "Regret is on a linear scale below 1 and a logarithmic one above."


def figures(study: Study, tables: Tables, looks: Looks) -> Iterator[Figure]:
    return in_sets(_figures, MOST_CURVES, study, tables, looks, "meta")


def _figures(study: Study, tables: Tables, looks: Looks) -> Iterator[Figure]:
    assert study.meta
    names = Names(study)
    yield differences_figure("regret-differences", "meta", study, tables, looks)
    if "episodes" in tables:
        yield _by_episode(study.meta, tables["episodes"], looks)
    yield _by_tasks(tables["regret"], looks)
    yield _across_families(tables["regret"], tables["families"], looks)
    yield _bias_error(study.meta, tables["regret"], looks, names)
    if "probes" in tables:
        yield from _probes(tables["probes"], looks)
    if "regret_bounds" in tables:
        yield _regret_bounds(tables["regret_bounds"], looks, names)


def _panels(
    data: pd.DataFrame, x_label: str, y_label: str, draw: Callable[[pd.DataFrame, Axes], None]
) -> list[Panel]:
    groups = data.groupby("group" if "group" in data else "family")
    return [Panel(str(title), x_label, y_label, partial(draw, rows)) for title, rows in groups]


def _regret_panels(
    data: pd.DataFrame, x: str, x_label: str, looks: Looks, theory: str = ""
) -> list[Panel]:
    """Regret spans orders of magnitude, and reaches exactly 0. `theory` labels its value of `x`."""
    y = "regret" if "regret" in data else "transfer_regret"

    def draw(rows: pd.DataFrame, axes: Axes) -> None:
        _x_axis(axes, rows[x])
        curves(rows, x, y, looks, axes, markers=True)
        for value in rows.loc[rows["theory"] == 1, x].unique() if "theory" in rows else ():
            axes.axvline(value, label=theory, **_DASHED)
        low, high = rows[y].min(), rows[y].max()
        axes.set_yscale("symlog", **_LINEAR_BELOW_ONE)
        axes.set_ylim(-0.1 if low < 2 else low / 2, max(1.5 * high, 1.1))

    return _panels(data, x_label, "Transfer regret", draw)


def _x_axis(axes: Axes, values: "pd.Series[float]") -> None:
    """A log axis, which for numbers of tasks starts at 0."""
    if values.name != "tasks_seen":
        return axes.set_xscale("log")
    axes.set_xscale("symlog", base=2, **_LINEAR_BELOW_ONE)
    *earlier, last = sorted(values.unique())
    axes.set_xticks([*(count for count in earlier if 1.4 * count < last), last])
    axes.set_xlim(0.85 * values.min() - 0.1, 1.15 * last + 0.1)


def _by_episode(part: MetaPart, episodes: pd.DataFrame, looks: Looks) -> Figure:
    runs = episodes.groupby(_RUN)
    data, last = episodes.assign(total=runs["regret"].cumsum()), runs["episode"].transform("max")
    data = data[(last - data["episode"]) % np.ceil(last / _MOST_POINTS) == 0]
    learners = [label for label, method in part.methods.items() if method.kind != "frozen"]

    def draw(rows: pd.DataFrame, axes: Axes) -> None:
        curves(rows, "episode", "total", looks, axes)
        room = 2 * rows.loc[rows["method"].isin(learners), "total"].max()
        top = min(rows["total"].max(), room if room > 0 else np.inf) or 1
        axes.set_ylim(-0.02 * top, 1.05 * top)

    caption = (
        "Expected regret so far on a test task, with the bias from all training tasks. A curve "
        "that flattens has found the best policy. A control that never learns may leave the panel."
    )
    panels = _panels(data, "Episode", "Cumulative regret", draw)
    means = intervals_by(data, ["family", "method", "episode"], "total")
    return Figure("regret-by-episode", "Regret by episode", caption, panels, means)


def _by_tasks(regret: pd.DataFrame, looks: Looks) -> Figure:
    data = regret[[*_RUN, "tasks_seen", "transfer_regret"]]
    caption = f"Mean total regret of the same test tasks, from the bias learned so far. {_NOTES}"
    panels = _regret_panels(data, "tasks_seen", "Training tasks", looks)
    return Figure("regret-by-tasks", "Transfer regret by training tasks", caption, panels, data)


def _across_families(regret: pd.DataFrame, families: pd.DataFrame, looks: Looks) -> Figure:
    """Plots regret against variance, for families of one kind and size."""
    spread = families[families["variance"] > 0]
    spread = spread.assign(group=spread["kind"] + ", " + spread["states"].astype(str) + " states")
    spread = spread.drop_duplicates(["group", "variance"], keep=False)
    spread = spread.loc[spread.duplicated("group", keep=False), ["family", "group", "variance"]]
    data = final_rows(regret)[[*_RUN, "transfer_regret"]].merge(spread)
    caption = f"Transfer regret after all training tasks, across families of one kind. {_NOTES}"
    panels = _regret_panels(data, "variance", "Family variance", looks)
    return Figure("regret-by-variance", "Transfer regret by family variance", caption, panels, data)


def _bias_error(part: MetaPart, regret: pd.DataFrame, looks: Looks, names: Names) -> Figure:
    learners = [label for label, method in part.methods.items() if method.learns_bias]
    rows = regret[regret["method"].isin(learners) & (regret["tasks_seen"] > 0)]
    data = rows.drop(columns="transfer_regret")

    def draw(rows: pd.DataFrame, axes: Axes) -> None:
        _x_axis(axes, rows["tasks_seen"])
        axes.set_yscale("log")
        curves(rows, "tasks_seen", "bias_error", looks, axes, markers=True)
        for method, runs in rows.dropna(subset="bias_bound").groupby("method"):
            label = f"bound of {names.method(str(method))}"
            look = looks[str(method)] | _HOLLOW | {"linestyle": "-", "label": label}
            axes.plot(runs.groupby("tasks_seen")["bias_bound"].mean(), **look)

    caption = (
        "Frobenius distance from the learned bias to the training family's mean core. Hollow "
        "marks are the paper's bounds on it, as means over seeds."
    )
    panels = _panels(data, "Training tasks", "Bias error", draw)
    return Figure("bias-error", "Error of the learned bias", caption, panels, data)


def _probes(probes: pd.DataFrame, looks: Looks) -> Iterator[Figure]:
    data = probes[(probes["probe"] == "variance") & (probes["point"] > 0)]
    caption = (
        "The oracle's regret as test tasks are moved toward their family's mean core, with the "
        f"paper's λ = 1/(T·Var). The rightmost point is the family itself. {_NOTES}"
    )
    panels = _regret_panels(data, "point", "Variance", looks)
    yield Figure("oracle-by-variance", "The oracle as a family narrows", caption, panels, data)

    mean, true = (probes[probes["probe"] == f"lambda-{core}-core"] for core in ("mean", "true"))
    # No setting of an oracle enters the sweep from the true core, so one curve stands for all.
    label = "true core, scale 1"
    true = true.drop_duplicates(["family", "seed", "point"]).assign(method=label)
    data = pd.concat([mean, true], ignore_index=True)
    caption = (
        "Regret against λ, with the family's mean core as the bias at the oracle's scale, and "
        f"with each task's true core at the theory's scale. {_NOTES}"
    )
    black = {"color": "black", "linestyle": ":", "marker": "P"}
    both = replace(looks, by_label={**looks.by_label, label: black})
    panels = _regret_panels(data, "point", "λ", both, "the paper's λ = 1/(T·Var)")
    yield Figure("lambda-sweep", "Regret by regularisation", caption, panels, data)

    data = probes[probes["probe"] == "bonus-scale"]
    caption = (
        "Regret against the factor on the confidence radius during test tasks. Each bias was "
        f"learned at its method's own scale. {_NOTES}"
    )
    panels = _regret_panels(data, "point", "Bonus scale", looks, "the theory's scale")
    yield Figure("bonus-sweep", "Regret by bonus scale", caption, panels, data)


def _regret_bounds(bounds: pd.DataFrame, looks: Looks, names: Names) -> Figure:
    data = bounds.assign(row=bounds["theorem"] + ": " + bounds["method"].map(names.method))
    rows = sorted(data["row"].unique())
    circle: dict[str, Any] = {"linestyle": "", "marker": "o"}

    def draw(family: str, axes: Axes) -> None:
        for (name, method), runs in data[data["family"] == family].groupby(["row", "method"]):
            row, look = [rows.index(name)] * len(runs), looks[str(method)] | circle
            axes.plot(runs["regret"], row, alpha=0.6, **look)
            axes.plot(runs["bound"], row, **look | _HOLLOW)
        most = data.loc[data["family"] == family, "ceiling"].max()
        axes.axvline(most, label="the maximum possible regret", **_DASHED)
        mark: dict[str, Any] = circle | {"color": "black"}
        axes.plot([], label="filled: measured regret", **mark)
        axes.plot([], label="hollow: bound", **mark | _HOLLOW)
        axes.set_xscale("symlog", **_LINEAR_BELOW_ONE)

    caption = (
        "Regret at the theory's bonus scale (filled, one mark per run) beside each theorem's bound "
        f"(hollow). A bound to the right of the line is vacuous. {_NOTES}"
    )
    families = sorted(data["family"].unique())
    panels = [Panel(f, "Regret", "", partial(draw, f), rows=rows) for f in families]
    return Figure("regret-bounds", "Regret beside its bounds", caption, panels, data)
