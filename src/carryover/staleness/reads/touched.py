"""The files that a run has touched so far: its inputs, and its outputs."""

import os
import re
import site
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from carryover.hashing import json_digest
from carryover.inputs.fingerprints import PACKAGE
from carryover.staleness.reads.current import CurrentInputs, signature
from carryover.staleness.reads.file_names import WRITING, content
from carryover.staleness.reads.nearby import LOGS, MAX_ENTRIES, entries

INSTALLED = (
    *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")),
    *site.getsitepackages(),
    site.getusersitepackages(),
)
LIBRARIES = (*INSTALLED, str(PACKAGE))
_PATTERN = re.compile(r"\S*\*\S*\.\w+")
_SYSTEM = (
    *("/dev", "/proc", "/sys", "/etc", "/bin", "/lib", "/usr/bin", "/usr/lib", "/usr/share"),
    f"{sys.base_prefix}/lib",
)


class Touched:
    """`ignored` are files and folders that carryover itself reads, and that count in other ways."""

    def __init__(self, inputs: CurrentInputs, ignored: Sequence[Path]) -> None:
        self._current, self._names = inputs, inputs.names
        self._ignored = [str(_whole(path)) for path in ignored]
        self.contents: dict[tuple[str, str], str | None] = {}
        self._inputs: dict[tuple[str, Path], str] = {}
        self._outputs: dict[Path, str | None] = {}
        self._appended: set[Path] = set()
        self._handed: set[Path] = set()
        self._trees: dict[Path, dict[Path, tuple[int, int]]] = {}
        self._too_large: list[str] = []
        self._new: set[Path] = set()
        self._start = time.time()
        homes = [str(self._names.study), ".", str(Path.home()), tempfile.gettempdir(), *LIBRARIES]
        self._above = {p for home in map(_whole, homes) for p in (home, *home.parents)}
        self._above |= {path.resolve() for path in self._above}

    def read(self, kind: str, path: str | Path, anywhere: bool = False) -> None:
        """Libraries and the system's files do not count, unless `anywhere`."""
        whole = _whole(path)
        if kind == "path" and whole.suffix == ".py":
            kind = "script"
        if (kind, whole) in self._inputs:
            return
        if whole in self._outputs and kind not in ("folder", "tree"):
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
            if kind in ("folder", "tree"):
                listing = self._current.listed(kind, self._names.paths(name)[0])
                self._names.note("listings", json_digest(listing), listing)
            if found and whole.stat().st_ctime >= self._start:
                self._new.add(whole)

    def name(self, path: str, is_handed: bool) -> None:
        """Native code may open `path`. If it `is_handed` to such code, it may also create it."""
        whole = _whole(path)
        with suppress(OSError, ValueError):
            if whole.is_dir() and whole not in self._above:
                self.reach(whole)
            # Other text is not recorded: it may be a password, and near the study a tree covers it.
            elif whole.is_file() or (
                is_handed and self._is_outside(whole) and whole.parent.is_dir()
            ):
                self.read("path", path)
            if is_handed:
                self._handed.add(whole)

    def match(self, word: str) -> None:
        """A pattern such as maps/*.png makes data of files that would pass for figures or notes."""
        if _PATTERN.fullmatch(word) and not word.endswith(LOGS):
            for path in [path for tree in self._trees.values() for path in tree]:
                if fnmatchcase(str(path), f"*/{word.lstrip('./')}"):
                    self.name(str(path), is_handed=False)

    def unchecked(self, what: str) -> None:
        self.contents["unchecked", what] = self._current.content("unchecked", what)

    def reach(self, folder: Path) -> None:
        """Native code may open or create anything under `folder`."""
        known = [*map(str, self._trees), *self._too_large, *self._ignored]
        if not (is_under(folder, known) or self._is_foreign(folder)):
            self._trees[folder] = self._signatures(folder)
            if len(self._trees[folder]) < MAX_ENTRIES:
                self.read("tree", folder)
            else:
                del self._trees[folder]
                self._too_large.append(str(folder))
                self.unchecked(f"a folder of {MAX_ENTRIES:,} files or more")

    def write(self, path: str | Path, appends: bool = False) -> None:
        """A log or a cache that a run writes is no input. What it read from it before still is."""
        whole = _whole(path)
        if whole in self._outputs or is_under(whole, self._ignored) or self._is_foreign(whole):
            return
        self._appended.update([whole] * appends)
        before = None
        if self._forget("file", whole) and whole not in self._new:
            self.read("path", path)
            before = self._names.given(whole, content(whole))
        else:
            self._exempt(whole)
        self._outputs[whole] = before
        self._names.note_output(whole, before, WRITING)

    def settle(self, is_over: bool) -> None:
        """Note what the run has written, seen or not, so that no run takes it for an input."""
        for path in self._written_unseen():
            self._outputs.setdefault(path, None)
            self._names.note_output(path, None, WRITING)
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

    def _written_unseen(self) -> Iterable[Path]:
        for root, then in self._trees.items():
            for path, now in self._signatures(root).items():
                is_changed = now != then.get(path) and path not in self._outputs
                if is_changed and self._is_output(path, is_new=path not in then):
                    yield path
        for path in self._handed - self._outputs.keys():
            name = self._inputs.get(("path", path))
            was_missing = name and self.contents.get(("path", name)) is None
            if was_missing and self._names.given(path, content(path)):
                yield path

    def _is_output(self, path: Path, is_new: bool) -> bool:
        """Whether native code changed this file during the run, and not the user."""
        if (known := self._names.output(path)) and known[0] is None:
            return True
        is_log, is_handed = path.suffix in LOGS, path in self._handed
        looks = {("path", path), ("file", path), ("folder", path.parent)}
        if is_new:
            return is_log or is_handed or not looks & self._inputs.keys()
        return is_log and is_handed

    def _signatures(self, root: Path) -> dict[Path, tuple[int, int]]:
        found = {}
        for path in entries(root):
            with suppress(OSError):
                found[path] = (0, 0) if path.is_dir() else signature(path)
        return found

    def _exempt(self, path: Path) -> None:
        """That the run found no such file still counts: it would use one that the user supplies."""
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
