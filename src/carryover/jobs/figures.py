"""Draw a group of figures: `python -m carryover.jobs.figures GROUP INDEX.json TABLES OUT`."""

import gc
import sys

if __name__ == "__main__":
    gc.set_threshold(100_000)  # Frequent searches for garbage would take a tenth of the job.
    # seaborn treats these as optional. No figure uses them, and they take a second to import.
    sys.modules.update(dict.fromkeys(("scipy.stats", "scipy.cluster")))  # type: ignore[arg-type]

from functools import partial
from importlib import import_module
from pathlib import Path

from carryover.analysis.files import read_tables
from carryover.papers import PAPERS, figure_groups
from carryover.report.drawing import write_figures
from carryover.report.style import looks
from carryover.study.index import Index, read_index


def write_group(group: str, index: Index, tables: Path, out: Path) -> None:
    # Not a static import, which would put every group's code into the key of each.
    declare = import_module(figure_groups(index.study)[group]).figures
    preferred = {label: at for paper in PAPERS.values() for label, at in paper.looks.items()}
    figures = declare(index.study, read_tables(tables), partial(looks, preferred=preferred))
    write_figures(figures, index, out)


if __name__ == "__main__":
    write_group(sys.argv[1], read_index(Path(sys.argv[2])), *map(Path, sys.argv[3:]))
    gc.freeze()  # Python would search once more as it exits.
