"""Counterparts of the paper's Figures 3 to 5, and the ablation of its readings."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from carryover.analysis.baselines import baselines
from carryover.analysis.files import Tables
from carryover.analysis.intervals import intervals_by
from carryover.analysis.names import Names
from carryover.papers.atl import roles
from carryover.report import panels
from carryover.report.figure import Figure, Panel
from carryover.report.learning_curves import returns_figure
from carryover.report.style import GUIDE, Looks
from carryover.study.study import Study

_TRAINING = {
    "intrinsic_return": (
        "ATL's intrinsic return",
        "Minus the sum of exp ζ over an episode, as in the paper's Figure 3. It also grows in size "
        "when the robot merely survives for longer.",
        "Intrinsic return",
    ),
    "intrinsic_mean": (
        "How closely ATL follows the source",
        "The mean of k per step, which is 1 when the target moves just as the source would.",
        "Mean k per step",
    ),
    "beta": (
        "ATL's mixing weight",
        "β weighs following the source, at 1, against the task's own reward, at 0, as in the "
        "paper's Figure 4.",
        "β",
    ),
}


def figures(study: Study, tables: Tables, looks: Looks) -> Iterator[Figure]:
    given = study, tables, looks
    if "progress" in tables:
        yield from panels.in_sets(_training, panels.MOST_CURVES, *given)
    if "ablation" in tables:
        yield from panels.in_sets(_ablation, panels.MOST_ROWS, *given)
    if "leads" in tables:
        yield from _shift_sweep(*given)


def _training(study: Study, tables: Tables, looks: Looks) -> Iterator[Figure]:
    part = study.transfer
    assert part
    progress = tables["progress"][tables["progress"]["method"].isin(roles.variants(part))]
    made = {"return": returns_figure("", "", "", tables, looks)}
    for y, (title, caption, y_label) in _TRAINING.items():
        name, runs = y.replace("_", "-"), panels.on_common_steps(progress, y)
        limits = (-0.03, 1.03) if y == "beta" else None
        made[y] = panels.training_figure(name, title, caption, runs, y, y_label, looks, limits)
        yield made[y]
    del made["intrinsic_return"]
    tasks = made["beta"].data["task"].unique()
    for task in [t for t in tasks if roles.paper_task(part.tasks[t]) == roles.CRIPPLED_TASK][:1]:
        caption = (
            f"Return, closeness to the source's steps and β on {Names(study).task(task)}, whose "
            "front leg has no motors, as in the paper's Figure 5."
        )
        shown = [replace(p, title="") for f in made.values() for p in f.panels if p.title == task]
        data = pd.concat(f.data[f.data["task"] == task].assign(metric=y) for y, f in made.items())
        yield Figure("crippled-robot", "The crippled robot", caption, shown, data)


def _ablation(study: Study, tables: Tables, looks: Looks) -> Iterator[Figure]:
    areas = tables["comparisons"].query("metric == 'area'").drop(columns=["value", "low", "high"])
    means = tables["ablation"].merge(areas, on=["task", "method", "baseline"])
    caption = (
        "Area under the learning curve of each reading of ATL, minus that of "
        f"{Names(study).method(means['baseline'].min())} with the same seed and budget. "
        f"{panels.DOTS_NOTE}"
    )
    shown = panels.lead_panels(means, study, tables, looks)
    yield Figure("ablation", "Readings of ATL", caption, shown, means)


def _shift_sweep(study: Study, tables: Tables, looks: Looks) -> Iterator[Figure]:
    part = study.transfer
    assert part
    shares = {label: roles.share_of_table_i(task) for label, task in part.tasks.items()}
    leads = tables["leads"].assign(shift=tables["leads"]["task"].map(shares)).dropna(subset="shift")
    leads = leads[(leads["method"] == roles.main_variant(part)) & (leads["metric"] == "area")]
    leads = leads[leads["baseline"].isin(baselines(study))]
    # Two tasks at one place would be averaged into one point.
    leads = leads[leads["task"] == leads.groupby("shift")["task"].transform("min")]
    if leads["shift"].nunique() < 3:
        return

    name = Names(study).method

    def draw(rows: pd.DataFrame, axes: Axes) -> None:
        axes.axhline(0, **GUIDE)
        panels.curves(rows, "shift", "lead", looks, axes, markers=True)

    shown = [
        Panel(
            "", "Share of Table I's shift", f"Area minus {name(str(baseline))}", partial(draw, rows)
        )
        for baseline, rows in leads.groupby("baseline")
    ]
    caption = (
        "ATL's lead in area over each baseline with the same seed, as the cheetah's gravity, mass "
        "and damping move from the source's values, at 0, to those of the paper's Table I, at 1. "
        "ATL helps where the line is above 0."
    )
    means = intervals_by(leads, ["baseline", "shift", "task", "method"], "lead")
    yield Figure("shift-sweep", "ATL's gain by the size of the shift", caption, shown, means)
