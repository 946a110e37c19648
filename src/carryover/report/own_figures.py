"""The figures that a study asks for: its choice of tasks and methods, and its own scalars."""

from dataclasses import replace

import pandas as pd

from carryover.analysis.across_tasks import ACROSS_TABLES, across_tables
from carryover.analysis.files import Tables
from carryover.errors import InputError, unknown
from carryover.report.figure import Figure
from carryover.report.panels import on_common_steps, training_figure
from carryover.report.style import Looks
from carryover.study.figures import OwnFigure
from carryover.study.study import Study


def chosen_tables(own: OwnFigure, study: Study, tables: Tables) -> Tables:
    """The rows of the figure's tasks and methods, in its order."""
    if own.tasks and "scores" in tables:
        scores = _chosen(tables["scores"], "task", own.tasks).sort_index()
        others = {name: table for name, table in tables.items() if name not in ACROSS_TABLES}
        tables = others | across_tables(study, scores)
    for column, labels in (("method", own.methods), ("task", own.tasks), ("family", own.tasks)):
        tables = {name: _chosen(table, column, labels) for name, table in tables.items()}
    return tables


def _chosen(table: pd.DataFrame, column: str, labels: tuple[str, ...] | None) -> pd.DataFrame:
    if not labels or column not in table:
        return table
    ranks = {label: rank for rank, label in enumerate(labels)}
    rows = table[table[column].isin(labels)]
    return rows.sort_values(column, key=lambda cells: cells.map(ranks), kind="stable")


def as_asked(figure: Figure, label: str, own: OwnFigure) -> Figure:
    """Under the study's label and words, and in its order."""
    ranks = {task: rank for rank, task in enumerate(own.tasks or ())}
    panels = sorted(figure.panels, key=lambda panel: ranks.get(panel.title, 0))
    return replace(
        figure,
        name=label + figure.name.removeprefix(own.kind),
        title=own.title or figure.title,
        caption=own.caption or figure.caption,
        panels=[replace(panel, y_label=own.y_label or panel.y_label) for panel in panels],
        methods=own.methods or (),
    )


def scalars_figure(own: OwnFigure, tables: Tables, looks: Looks) -> Figure:
    """A panel for each task and scalar."""
    labels, scalars = ["task", "method", "seed", "steps"], own.scalars or ()
    progress = tables.get("progress", pd.DataFrame(columns=labels))
    logged = progress.drop(columns=labels).dropna(axis="columns", how="all").columns
    made = {}
    for name in scalars:
        if name not in logged:
            raise InputError(f"its runs logged no such scalar: {unknown('scalar', name, logged)}")
        runs = on_common_steps(progress, name).rename(columns={name: "scalar"})
        title, caption = f"{' and '.join(scalars)} during training", "As the runs logged it."
        made[name] = training_figure(own.kind, title, caption, runs, "scalar", name, looks)
    panels = sorted((p for one in made.values() for p in one.panels), key=lambda p: p.title)
    data = pd.concat(one.data.assign(scalar=name) for name, one in made.items())
    columns = len(scalars) if len(scalars) in (2, 3) else None
    return replace(made[scalars[0]], panels=panels, data=data, columns=columns)
