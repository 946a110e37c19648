"""What a run would find now, if it read again what it read when it trained."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from carryover.errors import InputError
from carryover.hashing import json_digest
from carryover.inputs.fingerprints import read_module
from carryover.inputs.mjcf import xml_digest
from carryover.staleness.reads.file_names import (
    MAX_ENTRIES,
    FileNames,
    content,
    could_be_data,
    entries,
    is_shown,
)
from carryover.staleness.reads.variables import ALL, COMMAND, concealed, variables_now
from carryover.store.folder import ENGINE, READS, StoredRun
from carryover.store.provenance import libraries

CODE_KINDS = ("module", "script")
ASSUME_UNCHANGED = "CARRYOVER_ASSUME_UNCHANGED"
UNKNOWN = "unknown"
TREES = ("tree", "whole")
LISTINGS = ("folder", *TREES)


class Read(NamedTuple):
    """One thing that a run read. `content` is its hash or version, or None if it was absent.

    A `file` counts as it is, and a `path` without what runs wrote to it. A `folder` counts by its
    names, a `tree` by the data under it, and a `whole` folder by every file under it. These three
    leave out the files that are `exempt`: the run wrote them, or they count in another way. What
    is `unchecked`, such as the network, holds only during the command that trained the run.
    """

    kind: str
    name: str
    content: str | None


COMPLETE = Read("record", "format", "3")
"""In the record of each run with users' code. A record without it may lack what was unseen."""


class CurrentInputs:
    """The current state of what one study's runs read. Each file is looked at only once."""

    def __init__(self, study_folder: Path, variables: Mapping[str, str] | None = None) -> None:
        self.names, self._variables = FileNames(study_folder), variables or variables_now()
        self._now, self.listed = cache(self.content), cache(self._listing)
        self._differing = cache(self._files_that_differ)
        self._by_record: dict[str, list[Read]] = {}
        self.new_files: set[Path] = set()
        """Those that `changed` has found in trees which lacked them."""
        self.overlooks: Callable[[Path], bool] = lambda path: False
        """Whether a change to this file, which only native code could have read, is let pass."""

    def changed(self, reads: Iterable[Read]) -> list[Read]:
        reads = list(reads)
        exempt = {read.name for read in reads if read.kind == "exempt"}
        found = []
        for read in reads:
            if read.kind == "exempt" or read == COMPLETE:
                continue
            if read.kind == "unchecked" and os.environ.get(ASSUME_UNCHANGED) == "1":
                continue
            if read.content == UNKNOWN or read.content != self._now(read.kind, read.name):
                found += self._changes_to(read, exempt)
        return found

    def _changes_to(self, read: Read, exempt: set[str]) -> list[Read]:
        """Returns the changed `read`, or [] if only files that do not count have changed."""
        if read.kind == "path" and any(map(self.overlooks, self.names.paths(read.name))):
            return []
        if read.kind not in LISTINGS or (is_new := self._differing(read)) is None:
            return [read]
        files = [file for file in is_new if self.exempt(file) not in exempt]
        if read.kind == "folder":
            return [read] if files else []
        self.new_files.update(file for file in files if is_new[file])
        names = [f"current:{os.path.relpath(file)}" for file in files if not self.overlooks(file)]
        return [read._replace(name=name) for name in names[:1]]

    def changed_reads(self, run: StoredRun) -> list[Read]:
        if (record := run.checksums.get(READS)) is None:
            return []
        if record not in self._by_record:
            reads = [Read(**read) for read in run.json(READS)]
            is_users = any(read.kind in (*CODE_KINDS, "package") for read in reads)
            is_incomplete = is_users and COMPLETE not in reads
            self._by_record[record] = [COMPLETE] if is_incomplete else self.changed(reads)
        trained = run.libraries
        others = (name for name in ENGINE if trained.get(name) not in (None, self._engine[name]))
        return [*(Read("package", n, trained[n]) for n in others), *self._by_record[record]]

    def describe(self, changed: list[Read]) -> str:
        if COMPLETE in changed:
            return "an older release did not record all that your code read"
        if unchecked := [read.name for read in changed if read.kind == "unchecked"]:
            return f"it used {unchecked[0]}, which cannot be checked"
        seen = [read for read in changed if read.kind not in TREES]
        names = list(dict.fromkeys(self._shown(read) for read in seen or changed))
        return ", ".join([*names[:3], "..."] if len(names) > 3 else names) + " changed"

    def content(self, kind: str, name: str) -> str | None:
        """Returns the current hash or version of the input `name`, or None if it is absent."""
        with suppress(OSError, InputError, metadata.PackageNotFoundError):
            if kind == "package":
                return _version(metadata.distribution(name))
            if kind == "unchecked":
                return self._variables[COMMAND]
            if kind == "variable":
                return concealed(name, self._variables.get(name))
            if kind == "module":
                top, _, inside = name.partition("/")
                file = self.names.module(top)
                return _code_digest(file.parent / inside if inside else file) if file else None
            paths = self.names.paths(name)
            found = {self._content_at(kind, path) for path in paths} - {None}
            return UNKNOWN if len(found) > 1 or not paths else next(iter(found), None)
        return None

    def _listing(self, kind: str, folder: Path) -> dict[str, str]:
        """Returns the entries of `folder` that count as inputs, leaving out what runs wrote."""
        is_outside = not any(map(folder.is_relative_to, (self.names.study, Path.cwd())))
        if kind == "folder":
            paths = [p for p in folder.iterdir() if is_shown(p.name) and p.name != "results"]
        elif len(near := entries(folder, with_hidden=kind == "whole")) == MAX_ENTRIES:
            paths = []
        elif kind == "whole":
            paths = [path for path in near if path.suffix != ".py" and path.is_file()]
        else:
            paths = [path for path in near if could_be_data(path, folder)]
        found = {}
        for path in paths:
            with suppress(FileNotFoundError):
                if self.names.output(path) or (kind in TREES and not is_outside):
                    mark = self.names.given(path, content(path))
                else:
                    # Data outside the project may be far too large to hash.
                    mark = json_digest(_signature(path)) if kind in TREES else "there"
                if mark:
                    found[str(path.relative_to(folder))] = mark if kind in TREES else ""
        return found

    def exempt(self, path: Path) -> str:
        """Returns an exempt file's name in the record: a hash, as paths may name the machine."""
        return json_digest(os.path.relpath(path, self.names.study))

    def _content_at(self, kind: str, path: Path) -> str | None:
        if kind in LISTINGS:
            return json_digest(self.listed(kind, path)) if path.is_dir() else None
        if kind in ("xml", "script") and path.is_file():
            return xml_digest(path) if kind == "xml" else _code_digest(path)
        return self.names.given(path, content(path)) if kind == "path" else content(path)

    def _files_that_differ(self, read: Read) -> dict[Path, bool] | None:
        """Returns each changed file of a listing, with True if it is new, or None if unknown."""
        then = self.names.recall("listings", str(read.content))
        folders = [path for path in self.names.paths(read.name) if path.is_dir()]
        if then is None or len(folders) != 1:
            return None
        now = self.listed(read.kind, folders[0])
        names = (name for name in sorted(then | now) if then.get(name) != now.get(name))
        paths = {folders[0] / name: name not in then for name in names}
        # A run beside this one may have been found to write the file only later.
        return {p: paths[p] for p in paths if not p.exists() or self.names.given(p, content(p))}

    def _shown(self, read: Read) -> str:
        if read.kind in ("module", "package", "variable"):
            return "an environment variable" if read.name == ALL else f"{read.kind} {read.name}"
        anchor, _, rest = read.name.partition(":")
        if anchor == "outside":
            return str(next(iter(self.names.paths(read.name)), "a file of another machine"))
        return "a file near the study" if (read.kind, rest) == ("tree", ".") else rest

    @cached_property
    def _engine(self) -> dict[str, str]:
        return libraries("transfer")


def _signature(path: Path) -> tuple[int, int]:
    """Returns a file's size and ctime, which unlike its mtime cannot be set back."""
    status = path.stat()
    return status.st_size, status.st_ctime_ns


def _version(package: metadata.Distribution) -> str:
    """Returns a package's version, with a hash of its files if it came from a folder or git."""
    files = package.read_text("direct_url.json") and package.read_text("RECORD")
    return f"{package.version} ({json_digest(files)})" if files else package.version


def _code_digest(path: Path) -> str:
    return read_module(path.read_bytes(), str(path)).fingerprint
