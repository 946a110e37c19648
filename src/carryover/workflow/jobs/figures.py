"""Draw a group of figures."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from carryover.analysis.files import Tables, read_tables
from carryover.analysis.names import Names, unmarked
from carryover.papers import figure_groups
from carryover.report.drawing import write_figures
from carryover.report.figure import Figure
from carryover.report.style import Looks, in_order
from carryover.study.index import Index, read_index
from carryover.study.study import Study


def tables_to_show(folder: Path, study: Study) -> Tables:
    return {name: in_order(t, study) for name, t in unmarked(read_tables(folder)).items()}


def declared(group: str, study: Study, tables: Tables) -> Iterator[Figure]:
    # Not a static import, which would put every group's code into the key of each.
    yield from import_module(figure_groups(study)[group]).figures(study, tables, Looks.of(study))


def write_group(group: str, index: Index, tables_folder: Path, out: Path) -> None:
    """A figure that the study asks for replaces the group's own of that name."""
    study, tables = index.study, tables_to_show(tables_folder, index.study)
    figures = (f for f in declared(group, study, tables) if not any(map(f.is_of, study.figures)))
    write_figures(figures, index, Names.of(study, tables), out)


def main(group: str, index: str, tables: str, out: str) -> None:
    write_group(group, read_index(Path(index)), Path(tables), Path(out))
