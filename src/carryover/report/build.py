"""A study's figures, LaTeX and page, from its tables."""

import json
import multiprocessing
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from carryover.analysis.files import PROVENANCE, Tables, read_tables, write_table
from carryover.report import atl_figures, latex, printed_tables, sweep_figures, transfer_figures
from carryover.report.drawing import Drawn, draw
from carryover.report.figure import Figure
from carryover.report.page import page
from carryover.report.style import Sizes, sizes
from carryover.report.transfer_figures import MOST_CURVES, MOST_ROWS
from carryover.study.index import Index
from carryover.study.study import Study

_TRANSFER_FIGURES = {
    transfer_figures.learning_curves: MOST_CURVES,
    transfer_figures.paired_areas: MOST_ROWS,
    transfer_figures.across_tasks: MOST_ROWS,
    transfer_figures.performance_profiles: MOST_CURVES,
    atl_figures.training: MOST_CURVES,
    atl_figures.ablation: MOST_ROWS,
}


def declared_figures(study: Study, tables: Tables) -> list[Figure]:
    figures: list[Figure] = []
    if study.transfer:
        for make, most in _TRANSFER_FIGURES.items():
            figures += transfer_figures.figures(study.transfer, tables, make, most)
        figures += transfer_figures.source_curves(tables)
    if study.meta:
        from carryover.report import meta_figures

        figures += meta_figures.figures(study, tables)
    figures += sweep_figures.figures(study, tables)
    return [figure for figure in figures if figure.panels]


def write_report(index: Index, tables_folder: Path, out: Path, processes: int = 1) -> None:
    tables, size = read_tables(tables_folder), sizes(index.study.venue)
    figures_folder, latex_folder = out / "figures", out / "latex"
    for folder in (figures_folder, latex_folder):
        folder.mkdir(exist_ok=True)

    figures = declared_figures(index.study, tables)
    drawn = list(zip(figures, _draw_all(figures, size, figures_folder, processes), strict=True))
    for figure, made in drawn:
        floats = latex.figure_floats(index.name, figure, made.sheets, size)
        _write(figures_folder / f"{figure.name}.tex", floats)

    results = printed_tables.result_tables(index.study, tables)
    physics = printed_tables.physics_table(tables)
    for table in (*printed_tables.claims_table(tables["claims"]), *results, *physics):
        _write(latex_folder / f"{table.name}.tex", latex.table_floats(index.name, table, size))
        write_table(table.data, latex_folder / f"{table.name}.csv")
    _write(latex_folder / "macros.tex", latex.macros(index.name, tables))

    provenance = json.loads((tables_folder / PROVENANCE).read_bytes())
    _write(out / "report.html", page(index, tables, drawn, results, physics, provenance))


def _write(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", newline="\n")


# Figures hold closures, which cannot be sent to a worker. A forked worker inherits them instead.
_inherited: list[Figure] = []


def _draw_all(figures: Sequence[Figure], size: Sizes, folder: Path, processes: int) -> list[Drawn]:
    if processes == 1:
        return [draw(figure, size, folder) for figure in figures]
    fork = multiprocessing.get_context("fork")
    workers = min(processes, len(figures))
    with ProcessPoolExecutor(workers, fork, _inherited.extend, (figures,)) as pool:
        jobs = [pool.submit(_draw_inherited, at, size, folder) for at in range(len(figures))]
        return [job.result() for job in jobs]


def _draw_inherited(at: int, size: Sizes, folder: Path) -> Drawn:
    return draw(_inherited[at], size, folder)
