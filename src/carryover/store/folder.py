"""One finished run's folder: writing its manifest, and reading it back verified."""

import csv
import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from carryover.errors import InputError
from carryover.hashing import json_digest

FORMAT = 2
MANIFEST, READS, INTERFACE = "run.json", "reads.json", "interface.json"
MODEL_FILES = ("robot.xml", "source.xml")
"""The user's MJCF file of the target, and that of the source if it is another."""
_REQUIRED = ("spec.json", "result.json", "provenance.json")
_NOT_COMPUTED = ("spec.json", "provenance.json", READS, INTERFACE, *MODEL_FILES)
RUN_FILES = (
    *(MANIFEST, *_NOT_COMPUTED, "result.json", "curve.csv", "progress.csv", "regret.csv"),
    *("episodes.csv", "probes.csv", "bounds.csv", "progress.new"),
    *("checkpoint", "checkpoint.new", "checkpoint.next", "checkpoint.json"),
    *("policy.safetensors", "weights.safetensors", "bias.safetensors"),
)
"""Every name that carryover writes in a run's folder. It never moves or deletes any other."""


class DamagedRunError(InputError):
    """A run folder whose files are not those that were written."""


@dataclass(frozen=True)
class StoredRun:
    """A run whose checksums held when it was opened."""

    folder: Path
    key: str
    checksums: dict[str, str]
    format: int = FORMAT
    source_digest: str | None = None

    @cached_property
    def digest(self) -> str:
        """A hash of what the run computed, and of nothing about its settings or its machine."""
        return json_digest({n: c for n, c in self.checksums.items() if n not in _NOT_COMPUTED})

    @cached_property
    def libraries(self) -> dict[str, str]:
        """The versions that trained it."""
        return dict(self.json("provenance.json").get("libraries", {}))

    @property
    def probe(self) -> str:
        """The numerics probe of the machine that trained it. Format 1 has none."""
        return str(self.json("provenance.json").get("numerics_probe", ""))

    def json(self, name: str) -> Any:
        return json.loads(_read(f"{self.folder}/{name}"))


def json_bytes(value: Any) -> bytes:
    return f"{json.dumps(value, indent=2, sort_keys=True, allow_nan=False)}\n".encode()


def write_json(path: Path, value: Any) -> None:
    path.write_bytes(json_bytes(value))


def write_csv(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write rows under the union of their columns."""
    rows = list(rows)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def checksum(path: Path | str) -> str | None:
    """None if there is no such file."""
    try:
        return hashlib.sha256(_read(path)).hexdigest()
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return None


def _read(path: Path | str) -> bytes:
    # A study with nothing to do reads every file of every run, and pathlib would double its time.
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        return file.read()


def seal(folder: Path, key: str, names: Iterable[str], source_digest: str | None = None) -> None:
    """Write the manifest, which makes `folder` a finished run of the files `names`."""
    run = StoredRun(folder, key, {name: str(checksum(folder / name)) for name in names})
    manifest = {"format": FORMAT, "key": key, "files": run.checksums, "digest": run.digest}
    write_json(folder / MANIFEST, manifest | {"source_digest": source_digest})


def open_run(folder: Path) -> StoredRun:
    """Verify every file of the run in `folder`."""
    try:
        manifest = json.loads(_read(f"{folder}/{MANIFEST}"))
        if (version := manifest["format"]) <= FORMAT:
            files, source = dict(manifest["files"]), manifest.get("source_digest")
            run = StoredRun(folder, manifest["key"], files, version, source)
    except (FileNotFoundError, NotADirectoryError):
        raise DamagedRunError(
            f"{folder} is not a finished run: it has no {MANIFEST}. "
            "Run folders are listed in the column `path` of tables/runs.csv"
        ) from None
    except (ValueError, KeyError, TypeError):
        raise _damaged(folder / MANIFEST) from None
    if version > FORMAT:
        raise InputError(
            f"{folder} has format {version}, and this carryover reads up to {FORMAT}. "
            "Upgrade carryover"
        )
    for name in {*files, *_REQUIRED}:
        if os.sep in name or checksum(f"{folder}/{name}") != files.get(name, ""):
            raise _damaged(folder / name)
    return run


def _damaged(path: Path) -> DamagedRunError:
    return DamagedRunError(
        f"{path} is damaged or missing: it does not match its checksum. "
        "Running its study restores or retrains it"
    )
