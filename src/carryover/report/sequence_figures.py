"""The figures of sequences of shifts, and of what was forgotten of a source robot."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from carryover.analysis.files import Tables
from carryover.analysis.forgetting import course
from carryover.analysis.intervals import intervals_by
from carryover.analysis.names import Names
from carryover.report import panels
from carryover.report.figure import Figure, Panel
from carryover.report.style import Looks
from carryover.study.study import Study

_SEQUENCE = (
    "The return on each robot as training moves through {order}. In the shaded stretch, training "
    "is on that panel's robot, and the line is the learning curve. Elsewhere the robot was scored "
    "only at the marks: before the first task, and at the end of each. The lines between those "
    "marks are not measurements. Each task has the same width, whatever its budget."
)
_ON_SOURCE = {
    "forgetting": (
        "Forgetting",
        "The source policy's return on the source robot, minus the final policy's in the same "
        "episodes. Lower is better.",
    ),
    "source_return": ("Return on the source", "The final policy's return on the source robot."),
}


def figures(study: Study, tables: Tables, looks: Looks) -> Iterator[Figure]:
    if "robot_returns" in tables:
        yield from panels.in_sets(_sequences, panels.MOST_CURVES, study, tables, looks)
        yield from panels.in_sets(_on_source, panels.MOST_ROWS, study, tables, looks)


def _sequences(study: Study, tables: Tables, looks: Looks) -> Iterator[Figure]:
    """A sequence that branches has one set of panels for each of its ends."""
    assert study.transfer
    part, name, drawn = study.transfer, Names(study).task, set(tables["robot_returns"]["task"])
    followed = {part.tasks[label].after for label in drawn}
    ends = [label for label, task in part.tasks.items() if task.after and label in drawn - followed]
    shown, data = [], []
    for end in ends:
        sequence = part.up_to(end)
        points = _points(sequence, tables)
        titles = [f"The source of {name(sequence[0])}", *map(name, sequence)]
        for robot, title in enumerate(titles):
            rows = points[points["robot"] == robot]
            draw = partial(_draw, rows, robot, len(sequence), looks)
            shown.append(Panel(title, "Task in training", "Return", draw, columns=titles[1:]))
            means = intervals_by(rows, ["method", "is_marked", "trained"], "return")
            data.append(means.assign(sequence=end, robot=["source", *sequence][robot]))
    if shown:
        order = "; and through ".join(", ".join(map(name, part.up_to(end))) for end in ends)
        caption = _SEQUENCE.format(order=order)
        yield Figure("sequence", "One shift after another", caption, shown, pd.concat(data))


def _points(sequence: Sequence[str], tables: Tables) -> pd.DataFrame:
    """The scores between tasks, with each robot's learning curve in the stretch of its task."""
    found = [course(sequence, tables["robot_returns"]).assign(is_marked=True)]
    for place, task in enumerate(sequence):
        curves = tables["curves"]
        rows = curves[(curves["task"] == task) & curves["method"].isin(found[0]["method"])]
        share = rows["steps"] / rows.groupby("method")["steps"].transform("max").clip(lower=1)
        found.append(rows.assign(robot=place + 1, trained=place + share, is_marked=False))
    return pd.concat(found)[found[0].columns].astype({"trained": float, "return": float})


def _draw(rows: pd.DataFrame, robot: int, tasks: int, looks: Looks, axes: Axes) -> None:
    """Each task is centred on a whole number, where its name is written."""
    if robot:
        axes.axvspan(robot - 1.5, robot - 0.5, color="0.93", lw=0, zorder=0)
    for edge in range(1, tasks):
        axes.axvline(edge - 0.5, color="0.75", lw=0.5, zorder=0)
    rows = rows.assign(x=rows["trained"] - 0.5)
    marks, curve = rows[rows["is_marked"]], rows[~rows["is_marked"]]
    for side in (marks[marks["trained"] < robot], marks[marks["trained"] >= robot]):
        if len(side):
            panels.curves(side, "x", "return", looks, axes, markers=True)
    if len(curve):
        panels.curves(curve, "x", "return", looks, axes)
    axes.tick_params(axis="x", length=0)
    for line in axes.lines:  # The first and the last marks lie on the frame.
        line.set_clip_on(False)


def _on_source(study: Study, tables: Tables, looks: Looks) -> Iterator[Figure]:
    summary, scores = tables["summary"], tables["scores"]
    for metric, (title, caption) in _ON_SOURCE.items():
        if len(means := summary[summary["metric"] == metric]):
            seeds = scores.groupby(["task", "method"])[metric].agg(list).rename("runs")
            zero = 0 if metric == "forgetting" else None
            joined = means.join(seeds, on=["task", "method"])
            shown = [
                panels.estimates_panel(str(task), title, rows, looks, zero)
                for task, rows in joined.groupby("task", sort=False)
            ]
            yield Figure(metric, title, f"{caption} {panels.DOTS_NOTE}", shown, means)
