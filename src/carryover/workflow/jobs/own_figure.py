"""Draw one of the `figures` of a study file."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure as Canvas

from carryover.analysis.files import Tables
from carryover.analysis.names import Names
from carryover.determinism.global_rng import seed_globals
from carryover.errors import InputError
from carryover.papers import figure_kinds
from carryover.report.drawing import venue_style, write_figures, write_sheet
from carryover.report.figure import Figure
from carryover.report.requested_figures import as_asked, chosen_tables, scalars_figure
from carryover.report.style import Looks
from carryover.staleness.reads.current import CurrentInputs
from carryover.staleness.reads.recorder import Recorder
from carryover.store.folder import write_json
from carryover.study.index import Index, read_index
from carryover.study.study import FigureRequest
from carryover.workflow.jobs.figures import declared, tables_to_show
from carryover.workflow.jobs.product import READS


def write_own(label: str, index: Index, tables_folder: Path, out: Path) -> None:
    study, every = index.study, tables_to_show(tables_folder, index.study)
    own, names = study.figures[label], Names.of(study, every)
    names = names.on(own.tasks or study.tasks())
    tables = chosen_tables(own, study, every)
    if own.code:
        return _call(label, own, index, names, tables, out)
    found: Iterable[Figure]
    if own.scalars:
        found = [scalars_figure(own, tables, Looks.of(study))]
    else:
        group = declared(figure_kinds(study)[own.kind], study, tables)
        found = (figure for figure in group if figure.is_of(own.kind))
    if not (figures := [as_asked(figure, label, own) for figure in found if figure.panels]):
        raise InputError(f"{own.kind} has nothing to show for these tasks and methods. Remove it")
    write_figures(figures, index, names, out)


def _call(
    label: str, own: FigureRequest, index: Index, names: Names, tables: Tables, out: Path
) -> None:
    """Record what the user's function reads, so that an edit to any of it draws again."""
    assert own.code
    recorder, study = Recorder(CurrentInputs(Path(str(own.code.path))), []), index.study
    given = {name: table.reset_index(drop=True) for name, table in tables.items()}
    given["names"] = _names_and_looks(names)
    seed_globals(0)
    with venue_style(study.venue, for_user=True):
        with recorder.recording():
            drawn = own.code.load()(given)
        if not isinstance(sheet := getattr(drawn, "figure", None), Canvas):
            raise InputError(f"{own.kind} gave {drawn!r:.60}. It must return a matplotlib figure")
        caption = f"{own.caption or ''} {names.note(tables['summary'])}".strip()
        write_sheet(
            sheet, Figure(label, own.title or label, caption, (), pd.DataFrame()), index, out
        )
    write_json(out / READS, recorder.reads())


def _names_and_looks(names: Names) -> pd.DataFrame:
    """A user's figure may use mathematics, so `$` in a name is escaped as matplotlib has it."""
    table = names.table()
    colours = {label: look["color"] for label, look in Looks.of(names.study).by_label.items()}
    colour = table["label"].map(colours).where(table["axis"] == "method")
    return table.assign(name=table["name"].str.replace("$", r"\$"), color=colour)


def main(label: str, index_file: str, tables: str, out: str) -> None:
    index = read_index(Path(index_file))
    try:
        write_own(label, index, Path(tables), Path(out))
    except InputError:
        if not index.only:  # Else the runs that it shows may be among those left out.
            raise
        write_figures([], index, Names(index.study), Path(out))
