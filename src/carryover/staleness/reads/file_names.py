"""Naming the files that a run touched, and telling its inputs from what runs themselves wrote."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.machinery import PathFinder
from itertools import islice
from pathlib import Path
from typing import Any

from carryover.hashing import file_digest, json_digest, store_root

FOLDER, WRITING = "folder", "being written"
_START_PATH = tuple(sys.path)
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


@dataclass(frozen=True)
class FileNames:
    """Files by names that hold when a project moves, such as `study:data/prior.npz`.

    A file outside the project is named by a hash. Its path stays in the store's notes, which are
    never shared.
    """

    study: Path

    def name(self, path: str | Path) -> str:
        whole = Path(os.path.normpath(path))
        if not whole.is_absolute() and whole.parts[:2] != (os.pardir, os.pardir):
            return f"current:{whole}"
        for anchor, root in (*self._roots.items(), ("study", self.study.resolve())):
            if whole.is_relative_to(root):
                return f"{anchor}:{whole.relative_to(root)}"
        ways = [os.path.abspath(whole), os.path.relpath(whole, self.study)]  # noqa: PTH100
        self.note("places", json_digest(ways), ways)
        return f"outside:{json_digest(ways)}"

    def paths(self, name: str) -> list[Path]:
        """Returns the paths where the file `name` may be now.

        A file outside the project may have several, as it may or may not have moved with the
        project.
        """
        anchor, _, rest = name.partition(":")
        if anchor in self._roots:
            return [self._roots[anchor] / rest]
        ways = self.recall("places", rest) or []
        return [*dict.fromkeys(Path(os.path.normpath(self.study / way)) for way in ways)]

    def module(self, name: str) -> Path | None:
        """The file that an import of this top-level name would find now."""
        spec = PathFinder.find_spec(name, [str(self.study), str(Path.cwd()), *_START_PATH])
        return Path(spec.origin) if spec and spec.origin else None

    def given(self, path: Path, content: str | None) -> str | None:
        """Returns the file's hash from before runs wrote to it, or None if a run created it.

        `content` is its current hash. That is returned if something else changed the file since.
        """
        before, left, *_ = self.output(path) or (content, content)
        return before if left in (content, WRITING) else content

    def output(self, path: Path) -> list[str | None] | None:
        """Returns [content before, content left, path] for a file that runs wrote, or None."""
        known: list[str | None] | None = self.recall("outputs", json_digest(self._from_here(path)))
        return known

    def note_output(self, path: Path, before: str | None, left: str | None) -> None:
        note = [before, left, self._from_here(path)] if left else None
        self.note("outputs", json_digest(self._from_here(path)), note)

    def close_outputs(self) -> None:
        """Records what killed runs left in their files, so that a later edit is noticed."""
        for note in (self.recall("outputs", path.name) for path in self._notes.glob("outputs/*")):
            if note and note[1] == WRITING and self.output(path := Path(note[2])) == note:
                self.note_output(path, note[0], content(path))

    def note(self, group: str, key: str, value: object) -> None:
        """Stores `value` for `recall`, or deletes it if None. A lost note only causes a retrain."""
        path = self._notes / group / key
        with suppress(OSError):
            if value is None:
                return path.unlink()
            path.parent.mkdir(parents=True, exist_ok=True)
            (staging := path.with_suffix(f".{os.urandom(4).hex()}")).write_text(json.dumps(value))
            staging.replace(path)

    def recall(self, group: str, key: str) -> Any:
        with suppress(OSError, ValueError):
            return json.loads((self._notes / group / key).read_bytes())

    def _from_here(self, path: Path) -> str:
        return os.path.relpath(path, self._roots["current"])

    @cached_property
    def _notes(self) -> Path:
        return store_root().absolute()

    @cached_property
    def _roots(self) -> dict[str, Path]:
        gymnasium = PathFinder.find_spec("gymnasium")
        return {
            **({"gymnasium": Path(str(gymnasium.origin)).parent} if gymnasium else {}),
            "study": Path(os.path.normpath(self.study)),
            "current": Path.cwd(),
        }


def content(path: Path) -> str | None:
    """Returns a file's hash, `FOLDER` for a folder, or None. A pipe is not read."""
    with suppress(OSError, ValueError):
        return file_digest(path) if path.is_file() else FOLDER if path.is_dir() else None
    return None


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
