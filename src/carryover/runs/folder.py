"""One finished run's folder: writing its manifest, and reading it back verified."""

import csv
import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from carryover.errors import InputError

FORMAT = 1
MANIFEST = "run.json"


class DamagedRunError(InputError):
    """A run folder whose files are not those that were written."""


@dataclass(frozen=True)
class StoredRun:
    """A run whose checksums held when it was opened."""

    folder: Path
    key: str
    checksums: dict[str, str]

    def json(self, name: str) -> Any:
        """Read `spec.json`, `result.json` or `provenance.json`."""
        return json.loads((self.folder / name).read_bytes())


def write_json(path: Path, value: Any) -> None:
    text = json.dumps(value, indent=2, sort_keys=True, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def write_csv(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write rows under the union of their columns."""
    rows = list(rows)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def seal(folder: Path, key: str, names: Iterable[str]) -> None:
    """Write the manifest, which makes `folder` a finished run of the files `names`."""
    files = {name: checksum(folder / name) for name in names}
    write_json(folder / MANIFEST, {"format": FORMAT, "key": key, "files": files})


def open_run(folder: Path) -> StoredRun:
    """Verify every file of the run in `folder`."""
    if not (folder / MANIFEST).is_file():
        raise DamagedRunError(
            f"{folder} is not a finished run: it has no {MANIFEST}. "
            "Run folders are listed in the column `path` of tables/runs.csv"
        )
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        newer = manifest["format"] > FORMAT
        run = None if newer else StoredRun(folder, manifest["key"], dict(manifest["files"]))
    except (ValueError, KeyError, TypeError):
        raise _damaged(folder / MANIFEST) from None
    if run is None:
        raise InputError(
            f"{folder} has format {manifest['format']}, and this carryover reads up to {FORMAT}. "
            "Upgrade carryover"
        )
    for name in {*run.checksums, "spec.json", "result.json", "provenance.json"}:
        path = folder / name
        if path.name != name or not path.is_file() or checksum(path) != run.checksums.get(name):
            raise _damaged(path)
    return run


def _damaged(path: Path) -> DamagedRunError:
    return DamagedRunError(
        f"{path} is damaged or missing: it does not match its checksum. "
        "Running its study restores or retrains it"
    )
