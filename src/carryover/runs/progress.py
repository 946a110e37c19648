"""progress.csv, which grows while a run trains."""

import csv
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path


class ProgressFile:
    saved = ("rows", "columns")

    def __init__(self, path: Path) -> None:
        self.path = path
        self.rows = 0
        self.columns: list[str] = []

    def append(self, scalars: Mapping[str, float]) -> None:
        if new := [name for name in scalars if name not in self.columns]:
            self.columns += new
            self.rewrite()
        with self.path.open("a", encoding="utf-8", newline="") as file:
            cells = (_cell(scalars[name]) if name in scalars else "" for name in self.columns)
            csv.writer(file, lineterminator="\n").writerow(cells)
        self.rows += 1

    def rewrite(self) -> None:
        """Fit the file to `columns` and `rows`, dropping what was written after a checkpoint."""
        self.path.touch()
        staging = self.path.with_suffix(".new")
        with (
            self.path.open(encoding="utf-8", newline="") as old,
            staging.open("w", encoding="utf-8", newline="") as new,
        ):
            kept: Iterable[dict[str, str]] = islice(csv.DictReader(old), self.rows)
            writer = csv.DictWriter(new, self.columns, extrasaction="ignore", lineterminator="\n")
            writer.writeheader()
            writer.writerows(kept)
        staging.replace(self.path)


def _cell(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{float(value):.6g}"
