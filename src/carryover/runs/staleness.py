"""What makes a stored run stale.

A run's key (keys.py) covers all that is known before it trains. What it then really reads is
recorded with it (recorder.py), as compilers do with dependency files. A run is reused only if
its key is wanted, all of those reads are as they were, and its source policy is the same.
"""

import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

from carryover.errors import InputError
from carryover.hashing import file_digest, json_digest
from carryover.runs.folder import READS, StoredRun
from carryover.study.fingerprints import read_module
from carryover.study.mjcf import xml_digest

CODE_KINDS = ("module", "script")


class Read(NamedTuple):
    """`content` is a hash or a version, or None if the run looked for it and found nothing."""

    kind: str
    name: str
    content: str | None


@dataclass(frozen=True)
class Places:
    """Files by names that hold when a project moves, such as `study:data/prior.npz`."""

    study: Path

    def name(self, path: str) -> str:
        if not os.path.isabs(path):  # noqa: PTH117
            return f"current:{os.path.normpath(path)}"
        whole = Path(os.path.normpath(path))
        roots = self._roots().items()
        return next(f"{a}:{whole.relative_to(r)}" for a, r in roots if whole.is_relative_to(r))

    def path(self, name: str) -> Path:
        anchor, _, rest = name.partition(":")
        return self._roots()[anchor] / rest

    def module(self, name: str) -> Path | None:
        """The file that an import of this top-level name would find now."""
        spec = PathFinder.find_spec(name, [str(self.study), str(Path.cwd()), *_START_PATH])
        return Path(spec.origin) if spec and spec.origin else None

    def _roots(self) -> dict[str, Path]:
        gymnasium = PathFinder.find_spec("gymnasium")
        return {
            **({"gymnasium": Path(str(gymnasium.origin)).parent} if gymnasium else {}),
            "study": Path(os.path.normpath(self.study)),
            "current": Path.cwd(),
            "home": Path.home(),
            "root": Path("/"),
        }


_START_PATH = tuple(sys.path)


def content_now(kind: str, name: str, places: Places) -> str | None:
    try:
        if kind == "package":
            return metadata.version(name)
        if kind == "module":
            top, _, inside = name.partition("/")
            found = places.module(top)
            return _code_digest(found.parent / inside if inside else found) if found else None
        path = places.path(name)
        # Reading a pipe would take the data away from the run.
        return _READERS[kind](path) if path.is_file() or path.is_dir() else None
    except (OSError, InputError, metadata.PackageNotFoundError):
        return None


def _code_digest(path: Path) -> str:
    return read_module(path.read_bytes(), str(path)).fingerprint


def _listing_digest(folder: Path) -> str:
    names = (path.name for path in folder.iterdir() if path.name not in ("results", "__pycache__"))
    return json_digest(sorted(name for name in names if not name.startswith(".")))


_READERS: dict[str, Callable[[Path], str]] = {
    "file": file_digest,
    "xml": xml_digest,
    "script": _code_digest,
    "folder": _listing_digest,
}


class Staleness:
    """Judges the runs of one study. Each file is looked at once, however many runs read it."""

    def __init__(self, study_folder: Path) -> None:
        self._places = Places(study_folder)
        self._now: dict[tuple[str, str], str | None] = {}
        self._by_record: dict[str, list[Read]] = {}

    def changed(self, reads: Iterable[Read]) -> list[Read]:
        return [read for read in reads if self._content(read.kind, read.name) != read.content]

    def changed_reads(self, run: StoredRun) -> list[Read]:
        if (record := run.checksums.get(READS)) is None:
            return []
        if record not in self._by_record:
            self._by_record[record] = self.changed(Read(**read) for read in run.json(READS))
        return self._by_record[record]

    def reason(self, run: StoredRun, source: StoredRun | None) -> str | None:
        """Why `run`, whose source run is now `source`, cannot be reused; or None if it can."""
        if changed := self.changed_reads(run):
            return f"{describe(changed)} changed"
        if run.source_digest != (source and source.digest):
            return "source policy changed"
        return None

    def _content(self, kind: str, name: str) -> str | None:
        if (kind, name) not in self._now:
            self._now[kind, name] = content_now(kind, name, self._places)
        return self._now[kind, name]


def describe(reads: list[Read]) -> str:
    names = [
        f"{kind} {name}" if kind in ("module", "package") else name.partition(":")[2]
        for kind, name, _ in reads
    ]
    return ", ".join(names[:3] + ["..."] * (len(names) > 3))
