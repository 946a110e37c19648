"""The figures of a study's `meta` part, from its tables."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullLocator

from carryover.analysis.files import Tables
from carryover.analysis.intervals import intervals_by
from carryover.analysis.runs import final_rows
from carryover.report.figure import Figure, Panel, Scale
from carryover.report.marks import SEEDS_NOTE, curves
from carryover.report.style import GUIDE, Look, looks
from carryover.study.meta import MetaPart
from carryover.study.study import Study

Looks = Mapping[str, Look]
Draw = Callable[[pd.DataFrame, Axes], None]

AXIS_NOTE = "Regret is on a linear scale below 1 and a logarithmic one above."
MOST_POINTS = 100
_PLAIN = FuncFormatter(lambda value, _: f"{value:g}")
_TRUE_CORE = Look("#000000", (1, 1.2), "P")


def figures(study: Study, tables: Tables) -> list[Figure]:
    if study.meta is None:
        return []
    part, style = study.meta, looks(study.meta.methods)
    found = [
        _by_episode(part, tables["episodes"], style),
        _by_tasks(tables["regret"], style),
        _across_families(tables["regret"], tables["families"], style),
        _bias_error(part, tables["regret"], style),
    ]
    if "probes" in tables:
        sweeps = (_by_variance, _regularisation_sweep, _bonus_sweep)
        found += [sweep(tables["probes"], style) for sweep in sweeps]
    if "regret_bounds" in tables:
        found.append(_regret_bounds(part, tables["regret_bounds"], style))
    return found


def _panels(
    data: pd.DataFrame,
    x_label: str,
    y_label: str,
    draw: Draw,
    x_scale: Scale = "linear",
    by: str = "family",
) -> list[Panel]:
    return [
        Panel(str(title), x_label, y_label, partial(draw, rows), x_scale)
        for title, rows in data.groupby(by)
    ]


def _regret_axis(axes: Axes, regrets: "pd.Series[float]") -> None:
    """Regret spans orders of magnitude, and reaches exactly 0."""
    axes.set_yscale("symlog", linthresh=1, linscale=0.5)
    axes.set_ylim(-0.1 if regrets.min() < 2 else regrets.min() / 2, max(1.5 * regrets.max(), 1.1))
    axes.yaxis.set_major_formatter(_PLAIN)
    low, high = axes.get_ylim()
    if high < 150 * low:
        marks = np.outer(10.0 ** np.arange(8), [1, 2, 5]).ravel()
        axes.set_yticks(marks[(marks >= low) & (marks <= high)])


def _tasks_axis(axes: Axes, seen: "pd.Series[int]") -> None:
    axes.set_xscale("symlog", base=2, linthresh=1, linscale=0.5)
    *earlier, last = sorted(seen.unique())
    axes.set_xticks([*(count for count in earlier if 1.4 * count < last), last])
    axes.set_xlim(0.85 * seen.min() - 0.1, 1.15 * last + 0.1)
    axes.xaxis.set_major_formatter(_PLAIN)
    axes.xaxis.set_minor_locator(NullLocator())


def _mark_theory(axes: Axes, rows: pd.DataFrame, label: str) -> None:
    for value in rows.loc[rows["theory"] == 1, "point"].unique():
        axes.axvline(value, color=GUIDE, lw=0.6, linestyle=(0, (6, 3)), label=label, zorder=1)


def _by_episode(part: MetaPart, episodes: pd.DataFrame, style: Looks) -> Figure:
    runs = episodes.groupby(["family", "method", "seed"])
    data = episodes.assign(cumulative_regret=runs["regret"].cumsum())
    last = runs["episode"].transform("max")
    data = data[(last - data["episode"]) % np.ceil(last / MOST_POINTS) == 0]
    learners = [label for label, method in part.methods.items() if method.kind != "frozen"]

    def draw(rows: pd.DataFrame, axes: Axes) -> None:
        curves(axes, rows, "episode", "cumulative_regret", style)
        regret = rows["cumulative_regret"]
        room = 2 * regret[rows["method"].isin(learners)].max()
        top = min(regret.max(), room) if room > 0 else regret.max()
        axes.set_ylim(-0.02 * (top or 1), 1.05 * (top or 1))

    caption = (
        "Expected regret so far on a test task, with the bias from all training tasks. A curve "
        "that flattens has found the best policy. A control that never learns may leave the "
        f"panel. {SEEDS_NOTE}"
    )
    panels = _panels(data, "Episode", "Cumulative regret", draw)
    means = intervals_by(data, ["family", "method", "episode"], "cumulative_regret")
    return Figure("regret-by-episode", "Regret by episode", caption, panels, means)


def _by_tasks(regret: pd.DataFrame, style: Looks) -> Figure:
    data = regret[["family", "method", "seed", "tasks_seen", "transfer_regret"]]

    def draw(rows: pd.DataFrame, axes: Axes) -> None:
        curves(axes, rows, "tasks_seen", "transfer_regret", style, markers=True)
        _tasks_axis(axes, rows["tasks_seen"])
        _regret_axis(axes, rows["transfer_regret"])

    caption = (
        "Mean total regret of the same test tasks, each starting from the bias learned so far. "
        f"{AXIS_NOTE} {SEEDS_NOTE}"
    )
    panels = _panels(data, "Training tasks", "Transfer regret", draw)
    return Figure("regret-by-tasks", "Transfer regret by training tasks", caption, panels, data)


def _across_families(regret: pd.DataFrame, families: pd.DataFrame, style: Looks) -> Figure:
    """Only families of one kind and size whose variances all differ lie on a curve."""
    final = final_rows(regret)[["family", "method", "seed", "transfer_regret"]]
    spread = families[families["variance"] > 0]
    spread = spread.assign(group=spread["kind"] + ", " + spread["states"].astype(str) + " states")
    spread = spread.drop_duplicates(["group", "variance"], keep=False)
    data = final.merge(
        spread[spread.duplicated("group", keep=False)][["family", "group", "variance"]]
    )

    def draw(rows: pd.DataFrame, axes: Axes) -> None:
        curves(axes, rows, "variance", "transfer_regret", style, markers=True)
        _regret_axis(axes, rows["transfer_regret"])

    caption = (
        "Transfer regret after all training tasks, across the study's families of one kind. "
        f"{AXIS_NOTE} {SEEDS_NOTE}"
    )
    panels = _panels(data, "Family variance", "Transfer regret", draw, "log", by="group")
    return Figure("regret-by-variance", "Transfer regret by family variance", caption, panels, data)


def _bias_error(part: MetaPart, regret: pd.DataFrame, style: Looks) -> Figure:
    learners = [label for label, method in part.methods.items() if method.learns_bias]
    rows = regret[regret["method"].isin(learners) & (regret["tasks_seen"] > 0)]
    data = rows.drop(columns="transfer_regret")

    def draw(rows: pd.DataFrame, axes: Axes) -> None:
        axes.set_yscale("log")
        curves(axes, rows, "tasks_seen", "bias_error", style, markers=True)
        for method, runs in rows.dropna(subset="bias_bound").groupby("method"):
            mean = runs.groupby("tasks_seen")["bias_bound"].mean()
            axes.plot(mean, **_hollow(style[str(method)]), lw=0.6, label=f"{method}: bound")
        _tasks_axis(axes, rows["tasks_seen"])

    caption = (
        "Frobenius distance from the learned bias to the training family's mean core. Hollow "
        f"marks are the paper's bounds on it, as means over seeds. {SEEDS_NOTE}"
    )
    panels = _panels(data, "Training tasks", "Bias error", draw)
    return Figure("bias-error", "Error of the learned bias", caption, panels, data)


def _hollow(look: Look) -> dict[str, Any]:
    return {"color": look.colour, "marker": look.marker, "mfc": "white", "mew": 0.6}


def _sweep(style: Looks, theory: str) -> Draw:
    def draw(rows: pd.DataFrame, axes: Axes) -> None:
        curves(axes, rows, "point", "regret", style, markers=True)
        _mark_theory(axes, rows, theory)
        _regret_axis(axes, rows["regret"])

    return draw


def _by_variance(probes: pd.DataFrame, style: Looks) -> Figure:
    data = probes[(probes["probe"] == "variance") & (probes["point"] > 0)]
    caption = (
        "The oracle's regret as test tasks are moved toward their family's mean core, with the "
        f"paper's λ = 1/(T·Var). The rightmost point is the family itself. {AXIS_NOTE} {SEEDS_NOTE}"
    )
    panels = _panels(data, "Variance", "Transfer regret", _sweep(style, ""), "log")
    return Figure("oracle-by-variance", "The oracle as a family narrows", caption, panels, data)


def _regularisation_sweep(probes: pd.DataFrame, style: Looks) -> Figure:
    mean, true = (probes[probes["probe"] == f"lambda-{core}-core"] for core in ("mean", "true"))
    # No setting of an oracle enters the sweep from the true core, so one curve stands for all.
    label = "true core, scale 1"
    true = true.drop_duplicates(["family", "seed", "point"]).assign(method=label)
    data = pd.concat([mean, true], ignore_index=True)
    caption = (
        "Regret against λ, with the family's mean core as the bias at the oracle's scale, and "
        f"with each task's true core at the theory's scale. {AXIS_NOTE} {SEEDS_NOTE}"
    )
    draw = _sweep({**style, label: _TRUE_CORE}, "the paper's λ = 1/(T·Var)")
    panels = _panels(data, "λ", "Transfer regret", draw, "log")
    return Figure("lambda-sweep", "Regret by regularisation", caption, panels, data)


def _bonus_sweep(probes: pd.DataFrame, style: Looks) -> Figure:
    data = probes[probes["probe"] == "bonus-scale"]
    caption = (
        "Regret against the factor on the confidence radius during test tasks. Each bias was "
        f"learned at its method's own scale. {AXIS_NOTE} {SEEDS_NOTE}"
    )
    panels = _panels(
        data, "Bonus scale", "Transfer regret", _sweep(style, "the theory's scale"), "log"
    )
    return Figure("bonus-sweep", "Regret by bonus scale", caption, panels, data)


def _regret_bounds(part: MetaPart, bounds: pd.DataFrame, style: Looks) -> Figure:
    data = bounds.assign(row=bounds["theorem"] + ": " + bounds["method"])
    names = sorted(data["row"].unique())

    def draw(axes: Axes, family: str) -> None:
        for (name, method), runs in data[data["family"] == family].groupby(["row", "method"]):
            row, look = names.index(str(name)), style[str(method)]
            axes.plot(runs["regret"], [row] * len(runs), look.marker, color=look.colour, alpha=0.6)
            axes.plot(runs["bound"], [row] * len(runs), linestyle="", **_hollow(look))
        settings = part.families[family]
        most = settings.episodes * settings.horizon
        axes.axvline(
            most, color=GUIDE, lw=0.6, linestyle=(0, (6, 3)), label="the most possible, NH"
        )

    caption = (
        "Regret at the theory's bonus scale (filled, one mark per run) beside each theorem's bound "
        "(hollow). A bound to the right of the line is vacuous."
    )
    panels = [
        Panel(family, "Regret", "", partial(draw, family=family), "log", rows=names)
        for family in sorted(data["family"].unique())
    ]
    return Figure("regret-bounds", "Regret beside its bounds", caption, panels, data)
