"""progress.csv, which grows while a run trains."""

import csv
import zlib
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from carryover.store.folder import DamagedRunError


class ProgressFile:
    """A run's progress.csv. `checksum` covers its rows, so a resumed run notices damage."""

    saved = ("rows", "columns", "checksum")

    def __init__(self, path: Path) -> None:
        self.path = path
        self.rows = self.checksum = 0
        self.columns: list[str] = []

    def append(self, scalars: Mapping[str, float]) -> None:
        if new := [name for name in scalars if name not in self.columns]:
            self.columns += new
            self.rewrite()
        cells = {name: _cell(scalars[name]) for name in self.columns if name in scalars}
        with self.path.open("a", encoding="utf-8", newline="") as file:
            csv.DictWriter(file, self.columns, lineterminator="\n").writerow(cells)
        self.rows, self.checksum = self.rows + 1, _extended(self.checksum, cells)

    def rewrite(self) -> None:
        """Rewrites the file with the current `columns`, keeping only its first `rows` rows."""
        self.path.touch()
        staging, checksum = self.path.with_suffix(".new"), 0
        with (
            self.path.open(encoding="utf-8", errors="replace", newline="") as old,
            staging.open("w", encoding="utf-8", newline="") as new,
        ):
            writer = csv.DictWriter(new, self.columns, extrasaction="ignore", lineterminator="\n")
            writer.writeheader()
            for row in islice(csv.DictReader(old), self.rows):
                writer.writerow(row)
                checksum = _extended(checksum, row)
        if checksum != self.checksum:
            raise DamagedRunError(f"{self.path} is damaged: it lacks rows that the run wrote")
        staging.replace(self.path)


def _cell(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{float(value):.6g}"


def _extended(checksum: int, cells: Mapping[str, str]) -> int:
    return zlib.crc32(repr([item for item in cells.items() if item[1]]).encode(), checksum)
