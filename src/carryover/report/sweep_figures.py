"""One figure for each sweep: its metric against each swept value."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from carryover.analysis.files import ALL_TASKS, Tables
from carryover.analysis.names import Names
from carryover.analysis.sweeps import as_text, by_sweep
from carryover.report.figure import Figure, Panel
from carryover.report.panels import curves
from carryover.report.style import GUIDE, Looks
from carryover.shifts.ranges import Range
from carryover.study.candidates import trials
from carryover.study.study import Study, Swept

_LOG_SPAN = 20
_SPAN_HEIGHT = 0.1
_SPAN_NOTE = " A bar at the top marks a range that policies were trained on."

Spans = Mapping[tuple[float, float], list[str]]
"""The methods that were trained on each range."""


def figures(study: Study, tables: Tables, looks: Looks) -> Iterator[Figure]:
    tuned = tried.swept if (tried := trials(study)) else ()
    for (part, axis, name), made in by_sweep((*study.swept, *tuned)).items():
        means, runs, best = (
            table[(table["part"] == part) & (table["axis"] == axis) & (table["sweep"] == name)]
            for table in (tables["sweeps"], tables["sweep_runs"], tables["best"])
        )
        held = "task" if axis == "method" else "method"
        winners = dict(zip(best[held], best[axis], strict=True))
        if axis == "method" and len(winners) == 2:
            winners.pop(ALL_TASKS, None)
        settings = list(next(iter(made.values())).values)
        shown_as = Names(study).method(name) if axis == "method" else Names(study).task(name)
        panels, note = [], ""
        steps = tables["curves"].loc[tables["curves"]["task"].isin(runs["task"]), "steps"]
        if is_flat := part == "transfer" and not steps.any():
            runs = runs.assign(metric="return")
        for setting in settings:
            lines = pd.concat(
                _slice(runs[runs[held] == one], axis, made, made[winner], setting)
                for one, winner in winners.items()
            )
            if axis == "task":
                spans = _trained_spans(study, made, setting) if part == "transfer" else {}
                panels.append(_panel("", setting, lines, looks, spans))
                note = _SPAN_NOTE if spans else note
                continue
            for task, line in lines.assign(method=name).groupby("task"):
                title = "all tasks" if task == ALL_TASKS else str(task)
                panels.append(_panel(title, setting, line, looks))
        metric = "Area under the learning curve" if part == "transfer" else "Final transfer regret"
        metric = "Return with no target step" if is_flat else metric
        others = " The other swept settings stay at their best." if len(settings) > 1 else ""
        if any(one in tuned for one in made.values()):
            note = " These runs are on the tuning seeds."
        yield Figure(
            f"sweep-{part}-{axis}-{name}",
            f"Sweep of {shown_as}",
            f"{metric} against {' and '.join(settings)}; "
            f"{'higher' if part == 'transfer' else 'lower'} is better.{others}{note}",
            panels,
            means,
        )


def _slice(
    runs: pd.DataFrame, axis: str, made: Mapping[str, Swept], best: Swept, setting: str
) -> pd.DataFrame:
    """The runs that differ from the best in `setting` alone, with its value as `swept`."""
    values = {
        label: one.values[setting]
        for label, one in made.items()
        if one.values | {setting: None} == best.values | {setting: None}
    }
    runs = runs[runs[axis].isin(values)]
    return runs.assign(swept=pd.Series([values[one] for one in runs[axis]], runs.index, object))


def _trained_spans(study: Study, made: Mapping[str, Swept], setting: str) -> Spans:
    assert study.transfer
    label, swept = next(iter(made.items()))
    part, like = study.transfer.on(label), swept.values[setting]
    side, field, pattern = [*setting.split(".", 2), "", ""][:3]
    spans: dict[tuple[float, float], list[str]] = {}
    for name, method in part.methods.items() if side == "shift" else ():
        for shift in filter(
            None, (part.tasks[label].source, getattr(method.settings, "ranges", None))
        ):
            one: Range | None = shift.ranges.get((field, pattern)) or shift.ranges.get((field, "*"))
            if one and (span := one.span(like)):
                spans.setdefault(span, []).append(name)
    return spans


def _panel(
    title: str, setting: str, runs: pd.DataFrame, look: Looks, spans: Spans | None = None
) -> Panel:
    values, x_label = list(runs["swept"]), _in_words(setting)
    if all(re.fullmatch(r"x-?[\d.]+", str(value)) for value in values):
        values, x_label = [float(value[1:]) for value in values], f"{x_label} (factor)"
    numeric = all(type(value) in (int, float) for value in values)
    names = [] if numeric else list(dict.fromkeys(map(as_text, sorted(values, key=_order))))
    places = values if numeric else [names.index(as_text(value)) for value in values]
    log = numeric and min(values) > 0 and max(values) >= _LOG_SPAN * min(values)
    y_label = runs["metric"].iloc[0].replace("_", " ").capitalize()

    def draw(axes: Axes) -> None:
        curves(runs.assign(place=places), "place", "score", look, axes, markers=True)
        if spans and numeric:
            _mark_spans(spans, axes)

    return Panel(title, x_label, y_label, draw, log_x=log, columns=names)


def _in_words(setting: str) -> str:
    """`shift.total_mass` becomes "Total mass", and `shift.gear.bfoot` becomes "Gear of bfoot"."""
    if not setting.startswith("shift."):
        return setting
    _, field, *parts = setting.split(".", 2)
    return " of ".join([field.replace("_", " ").capitalize(), *parts])


def _mark_spans(spans: Spans, axes: Axes) -> None:
    """Draws a labelled bar for each range, in a strip above the curves."""
    low, high = axes.get_ylim()
    axes.set_ylim(low, low + (high - low) / (1 - _SPAN_HEIGHT * len(spans)))
    across = axes.get_xaxis_transform()
    for place, (span, methods) in enumerate(spans.items()):
        height = 1 - _SPAN_HEIGHT * (place + 0.8)
        axes.plot(span, [height] * 2, marker="|", ms=6, mew=0.6, transform=across, **GUIDE)
        words = "trained range" if len(spans) == 1 else ", ".join(methods)
        axes.text(sum(span) / 2, height, words, ha="center", va="bottom", transform=across)


def _order(value: Any) -> tuple[bool, list[float], str]:
    """Factors such as x0.5 and lists such as [64, 64] go in the order of their numbers."""
    text = as_text(value)
    try:
        return False, [float(item) for item in text.strip("x[]").split(",")], text
    except ValueError:
        return True, [], text
