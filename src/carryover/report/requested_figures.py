"""The figures that a study asks for: its choice of tasks and methods, and its own scalars."""

from dataclasses import replace

import pandas as pd

from carryover.analysis.across_tasks import ACROSS_TABLES, across_tables
from carryover.analysis.files import Tables
from carryover.errors import InputError, unknown
from carryover.report.figure import Figure
from carryover.report.panels import on_common_steps, training_figure
from carryover.report.style import Looks
from carryover.study.study import FigureRequest, Study


def chosen_tables(request: FigureRequest, study: Study, tables: Tables) -> Tables:
    """The rows of the figure's tasks and methods, in its order."""
    if request.tasks and "scores" in tables:
        scores = _chosen(tables["scores"], "task", request.tasks).sort_index()
        others = {name: table for name, table in tables.items() if name not in ACROSS_TABLES}
        # As on disk, an empty table is absent. With no baseline, `improvement` is empty.
        tables = others | {n: rows for n, rows in across_tables(study, scores).items() if len(rows)}
    for column, labels in (
        ("method", request.methods),
        ("task", request.tasks),
        ("family", request.tasks),
    ):
        tables = {name: _chosen(table, column, labels) for name, table in tables.items()}
    return tables


def _chosen(table: pd.DataFrame, column: str, labels: tuple[str, ...] | None) -> pd.DataFrame:
    if not labels or column not in table:
        return table
    ranks = {label: rank for rank, label in enumerate(labels)}
    rows = table[table[column].isin(labels)]
    return rows.sort_values(column, key=lambda cells: cells.map(ranks), kind="stable")


def as_asked(figure: Figure, label: str, request: FigureRequest) -> Figure:
    """Returns `figure` with the label, title, caption and order that the study asks for."""
    ranks = {task: rank for rank, task in enumerate(request.tasks or ())}
    panels = sorted(figure.panels, key=lambda panel: ranks.get(panel.title, 0))
    if request.y_label and not request.scalars:
        panels = [replace(panel, y_label=request.y_label[0]) for panel in panels]
    return replace(
        figure,
        name=label + figure.name.removeprefix(request.kind),
        title=request.title or figure.title,
        caption=request.caption or figure.caption,
        panels=panels,
        methods=request.methods or (),
    )


def scalars_figure(request: FigureRequest, tables: Tables, looks: Looks) -> Figure:
    """A panel for each task and scalar."""
    labels, scalars = ["task", "method", "seed", "steps"], request.scalars or ()
    progress = tables.get("progress", pd.DataFrame(columns=labels))
    logged = progress.drop(columns=labels).dropna(axis="columns", how="all").columns
    made = {}
    for name, y_label in zip(scalars, request.y_label or scalars, strict=True):
        if name not in logged:
            raise InputError(f"its runs logged no such scalar: {unknown('scalar', name, logged)}")
        runs = on_common_steps(progress, name).rename(columns={name: "scalar"})
        title = f"{' and '.join(scalars)} during training"
        caption = "The runs logged these values while they trained."
        made[name] = training_figure(request.kind, title, caption, runs, "scalar", y_label, looks)
    panels = sorted((p for one in made.values() for p in one.panels), key=lambda p: p.title)
    data = pd.concat(one.data.assign(scalar=name) for name, one in made.items())
    columns = len(scalars) if len(scalars) in (2, 3) else None
    return replace(made[scalars[0]], panels=panels, data=data, columns=columns)
