"""The files that native code or a subprocess could have opened unseen."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from carryover.hashing import store_root

MAX_ENTRIES = 50_000
"""A folder with more cannot be checked. It may be all of a cluster's scratch disk."""
_NO_DATA = re.compile(
    # Code, which counts where it is imported or named
    r".*\.(py|pyc|ipynb|smk"
    # Notes
    r"|md|rst|org"
    # Papers
    r"|tex|bib|sty|cls|bst|aux|bbl|blg|toc|fls|fdb_latexmk|synctex\.gz|typ|docx?|odt|pptx?"
    # Figures
    r"|pdf|png|jpe?g|svg|eps|pgf|gif|mp4|html|dvc)"
    r"|(.*/)?(dvc\.(yaml|lock)|Snakefile|[^/]*~)"
    # What a command printed. In any other folder, it may be a robot's log.
    r"|(logs?/.*|[^/]*)\.(log|out|err)|(logs?/.*|[^/]*[_ -])?(log|out|output)\.txt"
    r"|(.*[/_ -])?(notes?|readme|todo|ideas|papers?|draft|license)([/_ -][^.]*)?(\.txt)?",
    re.IGNORECASE | re.DOTALL,
)
_STUDY = re.compile(rb"^\W{0,4}(transfer|meta|extends)\W?\s*:", re.MULTILINE)
_NOT_THE_USERS = ("pyvenv.cfg", "conda-meta", "written.json", ".build")
"""A folder with one of these is a Python environment, or a study's results."""


def entries(root: Path, with_hidden: bool = False) -> list[Path]:
    """The files and folders under `root`, except carryover's own and Python's."""
    wanted = (lambda name: name not in (".git", "__pycache__")) if with_hidden else is_shown
    return list(islice(_walk(root, wanted), MAX_ENTRIES))


def _walk(root: Path, wanted: Callable[[str], bool]) -> Iterator[Path]:
    seen = {store_root().resolve()}
    for folder, folders, files in os.walk(root, followlinks=True):
        real = Path(folder).resolve()
        if real in seen or (len(seen) > 1 and {*folders, *files}.intersection(_NOT_THE_USERS)):
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(filter(wanted, folders))
        yield from (Path(folder, name) for name in (*folders, *filter(wanted, files)))


def is_shown(name: str) -> bool:
    return not name.startswith(".") and name != "__pycache__"


def could_be_data(path: Path, root: Path) -> bool:
    """Whether this is a file, and no log, note, paper, figure, study or Python code."""
    if _NO_DATA.fullmatch(str(path.relative_to(root))):
        return False
    with suppress(OSError):
        is_yaml = path.suffix in (".yaml", ".yml")
        return path.is_file() and not (is_yaml and _STUDY.search(path.read_bytes()))
    return False
