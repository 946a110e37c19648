"""Live curves for TensorBoard. They are copied from outside the runs, so no digest holds them."""

import csv
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from carryover.errors import InputError
from carryover.store.folder import MANIFEST
from carryover.store.store import Store
from carryover.study.run import Run
from carryover.workflow.plan import Plan


def require_tensorboard() -> None:
    if not find_spec("tensorboard"):
        raise InputError(
            "--tensorboard needs TensorBoard. Install it with `pip install tensorboard`"
        )


class LiveCurves:
    """Each run's scalars as it logs them, and its evaluations once it has finished."""

    def __init__(self, plan: Plan, runs: list[Run]) -> None:
        self.folder = plan.results / "logs" / "tensorboard"
        self._plan, self._left = plan, [run for run in runs if run.part == "transfer"]
        self._writers: dict[str, Any] = {}
        self._copied: dict[str, int] = {}

    def add(self, runs: list[Run]) -> None:
        self._left += [run for run in runs if run.part == "transfer"]

    def update(self) -> None:
        store, left = Store.default(), []
        for run in self._left:
            home = self._plan.folder(run)
            is_finished = (home / MANIFEST).exists()
            rows = _rows((home if is_finished else store.partial(run.key)) / "progress.csv")
            self._write(run, "training", rows[(copied := self._copied.get(run.path, 0)) :])
            self._copied[run.path] = max(copied, len(rows))
            if is_finished:
                self._write(run, "evaluation", _rows(home / "curve.csv"))
                self._writers.pop(run.path).close()
            else:
                left.append(run)
        self._left = left

    def close(self) -> None:
        self.update()
        for writer in self._writers.values():
            writer.close()

    def _write(self, run: Run, group: str, rows: list[dict[str, str]]) -> None:
        from tensorboard.summary import Writer

        if not rows:
            return
        if run.path not in self._writers:
            folder = self.folder / run.path.removeprefix("runs/")
            # A resumed run is copied from its first row again.
            for earlier in folder.glob("events.out.tfevents.*"):
                earlier.unlink()
            self._writers[run.path] = Writer(str(folder))
        for row in rows:
            for name in row.keys() - {"steps", "on_grid"}:
                # An empty cell has no number, nor has a row that a killed run left damaged.
                with suppress(ValueError, TypeError):
                    point = float(row[name]), int(row["steps"])
                    self._writers[run.path].add_scalar(f"{group}/{name}", *point)
        self._writers[run.path].flush()


def _rows(path: Path) -> list[dict[str, str]]:
    """Without a last line that is still being written."""
    try:
        return list(csv.DictReader(path.read_text("utf-8", "replace").split("\n")[:-1]))
    except FileNotFoundError:
        return []
