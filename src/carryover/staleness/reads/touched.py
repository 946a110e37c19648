"""The files that a run has touched so far: its inputs, and its outputs."""

import glob
import math
import os
import re
import site
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from carryover.hashing import json_digest
from carryover.inputs.fingerprints import PACKAGE
from carryover.staleness.reads.current import LISTINGS, CurrentInputs
from carryover.staleness.reads.file_names import (
    MAX_ENTRIES,
    WRITING,
    content,
    could_be_data,
    entries,
)

INSTALLED = (
    *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")),
    *site.getsitepackages(),
    site.getusersitepackages(),
)
LIBRARIES = (*INSTALLED, str(PACKAGE), f"{sysconfig.get_path('scripts')}/carryover")
_PATTERN = re.compile(r"\S*\*\S*\.(?!(log|out|err)$)\w+")
_CLOCK_TICK = 0.01
"""The time that Linux gives a file may lag by this many seconds."""
_SYSTEM = (
    *("/dev", "/proc", "/sys", "/etc", "/bin", "/lib", "/usr/bin", "/usr/lib", "/usr/share"),
    f"{sys.base_prefix}/lib",
)


class Touched:
    """Tracks a run's files. `ignored` are those that carryover itself reads and checks."""

    def __init__(self, inputs: CurrentInputs, ignored: Sequence[Path]) -> None:
        self._current, self._names = inputs, inputs.names
        self._ignored = [str(_whole(path)) for path in ignored]
        self.contents: dict[tuple[str, str], str | None] = {}
        self._inputs: dict[tuple[str, Path], str] = {}
        self._outputs: dict[Path, str | None] = {}
        self._appended: set[Path] = set()
        self._targets: set[Path] = set()
        """Paths that were passed to a program, and that hold none of the user's data."""
        self._databases: set[Path] = set()
        self._program_times: list[list[float]] = []
        self._trees: dict[tuple[str, Path], list[Path]] = {}
        self._new: set[Path] = set()
        self._start = time.time()
        homes = [str(self._names.study), ".", str(Path.home()), tempfile.gettempdir(), *LIBRARIES]
        self._above = {p for home in map(_whole, homes) for p in (home, *home.parents)}
        self._above |= {path.resolve() for path in self._above}

    def read(self, kind: str, path: str | Path, anywhere: bool = False) -> None:
        """Records `path` as an input. Library and system files are skipped, unless `anywhere`."""
        whole = _whole(path)
        if kind == "path" and whole.suffix == ".py":
            kind = "script"
        if (kind, whole) in self._inputs:
            return
        if whole in self._outputs and kind not in LISTINGS:
            if kind == "file" and whole in self._appended:
                self.contents["path", self._names.name(path)] = self._outputs[whole]
            return
        if is_under(whole, self._ignored) or (not anywhere and self._is_foreign(whole)):
            return
        if kind == "path" and whole in self._above:
            return
        name = self._inputs[kind, whole] = self._names.name(path)
        found = self.contents.setdefault((kind, name), self._current.content(kind, name))
        with suppress(OSError):
            if kind in LISTINGS:
                listing = self._current.listed(kind, self._names.paths(name)[0])
                self._names.note("listings", json_digest(listing), listing)
            if found and whole.stat().st_ctime >= self._start:
                self._new.add(whole)

    def name(self, path: str, is_handed: bool) -> None:
        """Notes that native code may open `path`, or create it if it `is_handed` the path."""
        whole = _whole(path)
        with suppress(OSError, ValueError):
            if whole.is_dir() and whole not in self._above:
                if self._is_outside(whole) or not (whole / ".build").exists():
                    self.reach("whole", whole)
            # Other text is not recorded: it may be a password, and near the study a tree covers it.
            elif whole.is_file() or (
                is_handed and self._is_outside(whole) and whole.parent.is_dir()
            ):
                self.read("path", path)
            if is_handed and self._is_free(whole):
                self._targets.add(whole)

    def match(self, word: str) -> None:
        """If `word` is a glob such as maps/*.png, records the matching files as possible inputs."""
        if _PATTERN.fullmatch(word):
            for path in [path for tree in self._trees.values() for path in tree]:
                if fnmatchcase(str(path), f"*/{word.lstrip('./')}"):
                    self.name(str(path), is_handed=False)

    def expand(self, pattern: Path) -> None:
        """Records the files that match a shell `pattern`, and their folders, so new files show."""
        for path in map(_whole, islice(glob.iglob(str(pattern)), MAX_ENTRIES)):  # noqa: PTH207
            for each in (path, path.parent):
                self.name(str(each), is_handed=False)
            if path.is_file() and not could_be_data(path, path.parent):
                self.read("folder", path.parent)

    def redirect(self, path: Path) -> None:
        """Notes that a shell may send a program's output to `path`."""
        self._targets.add(_whole(path))

    def connect(self, database: str) -> None:
        self._databases.add(_whole(database))

    def program_started(self) -> None:
        if not self._program_times or self._program_times[-1][1] < math.inf:
            self._program_times.append([time.time() - _CLOCK_TICK, math.inf])

    def program_ended(self) -> None:
        for times in self._program_times[-1:]:
            times[1] = time.time()

    def unchecked(self, what: str) -> None:
        self.contents["unchecked", what] = self._current.content("unchecked", what)

    def reach(self, kind: str, folder: Path) -> None:
        """Notes that native code may open data under `folder`, or any file if `kind` is "whole"."""
        known = [str(root) for each, root in self._trees if each in (kind, "whole")]
        if not (is_under(folder, [*known, *self._ignored]) or self._is_foreign(folder)):
            if len(found := entries(folder, with_hidden=kind == "whole")) < MAX_ENTRIES:
                self.read(kind, folder)
            else:
                self.unchecked(f"a folder of {MAX_ENTRIES:,} files or more")
            self._trees[kind, folder] = found if len(found) < MAX_ENTRIES else []

    def write(self, path: str | Path, appends: bool = False) -> None:
        """Notes that the run writes `path`, which is then an input only if it was read first."""
        whole = _whole(path)
        if whole in self._outputs or is_under(whole, self._ignored) or self._is_foreign(whole):
            return
        if appends:
            self._appended.add(whole)
        before = None
        if self._forget("file", whole) and whole not in self._new:
            self.read("path", path)
            before = self._names.given(whole, content(whole))
        else:
            self._exempt(whole)
        self._outputs[whole] = before
        self._names.note_output(whole, before, WRITING)

    def settle(self, is_over: bool) -> None:
        """Records the files that the run wrote, so that no run treats them as inputs."""
        for path in self._written_by_programs():
            if not (is_under(path, self._ignored) or self._is_foreign(path)):
                self._outputs[path] = None
                self._names.note_output(path, None, WRITING)
                if self.contents.get(("path", self._inputs.get(("path", path), ""))):
                    self._exempt(path)
        # A comment in a model is no change, though its file was asked about or lies near the study.
        models = [path for kind, path in self._inputs if kind == "xml"]
        for path in (*models, *filter(Path.is_file, map(Path, self._ignored))):
            self._exempt(path) if self._trees else self._forget("path", path)
        if is_over:
            for path, before in self._outputs.items():
                self._names.note_output(path, before, left := content(path))
                if not left:
                    self.contents.pop(("exempt", self._current.exempt(path)), None)
        # What appeared during the run and has gone again was a temporary file.
        for kind, path in [place for place in self._inputs if place[1] in self._new]:
            if not path.exists():
                self._forget(kind, path)

    def _written_by_programs(self) -> Iterator[Path]:
        """Yields the possible outputs that changed while a subprocess ran, and so are its own."""
        for target in self._targets:
            times = [[self._start, math.inf]] if target in self._databases else self._program_times
            for path in (target, *entries(target)):
                with suppress(OSError):
                    changed = path.stat().st_ctime
                    if path not in self._outputs and any(a <= changed <= b for a, b in times):
                        yield path

    def _is_free(self, path: Path) -> bool:
        """Whether there is nothing at `path`, or only what runs have made."""
        known = self._names.output(path) if path.exists() else [None]
        return known is not None and known[0] is None

    def _exempt(self, path: Path) -> None:
        """Stops `path` from counting as an input, unless the run looked for it in vain."""
        if self.contents.get(("path", self._inputs.get(("path", path), ""))):
            self._forget("path", path)
        self.contents["exempt", self._current.exempt(path)] = None

    def _forget(self, kind: str, path: Path) -> str | None:
        return self.contents.pop((kind, self._inputs.pop((kind, path), "")), None)

    def _is_outside(self, path: Path) -> bool:
        return not is_under(path, [str(_whole(self._names.study)), str(Path.cwd())])

    def _is_foreign(self, path: Path) -> bool:
        is_systems = is_under(path, _SYSTEM) and not is_under(path, ["/dev/shm"])
        return is_under(path, LIBRARIES) or (is_systems and self._is_outside(path))


def is_under(path: str | Path, folders: Sequence[str]) -> bool:
    whole = os.path.abspath(path) + os.sep  # noqa: PTH100
    return whole.startswith(tuple(folder + os.sep for folder in folders))


def _whole(path: str | Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100
