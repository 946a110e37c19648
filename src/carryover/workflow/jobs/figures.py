"""Draw a group of figures: `python -m carryover.workflow.jobs.figures GROUP INDEX.json TABLES OUT`."""

import sys

if __name__ == "__main__":
    # seaborn treats these as optional. No figure uses them, and they take a second to import.
    sys.modules.update(dict.fromkeys(("scipy.stats", "scipy.cluster")))  # type: ignore[arg-type]

from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path

from carryover.analysis.files import Tables, read_tables
from carryover.analysis.names import Names, unmarked
from carryover.papers import PAPERS, figure_groups
from carryover.report.drawing import write_figures
from carryover.report.figure import Figure
from carryover.report.style import Looks, looks
from carryover.study.index import Index, read_index
from carryover.study.study import Study


def looks_of(labels: Iterable[str]) -> Looks:
    return looks(labels, {label: at for p in PAPERS.values() for label, at in p.looks.items()})


def declared(group: str, study: Study, tables: Tables) -> Iterator[Figure]:
    # Not a static import, which would put every group's code into the key of each.
    yield from import_module(figure_groups(study)[group]).figures(study, tables, looks_of)


def write_group(group: str, index: Index, tables_folder: Path, out: Path) -> None:
    """A figure that the study asks for replaces the group's own of that name."""
    study, tables = index.study, unmarked(read_tables(tables_folder))
    figures = (f for f in declared(group, study, tables) if not any(map(f.is_of, study.figures)))
    write_figures(figures, index, Names.of(study, tables), out)


if __name__ == "__main__":
    write_group(sys.argv[1], read_index(Path(sys.argv[2])), *map(Path, sys.argv[3:]))
