"""The store: every finished run by key, beyond the reach of git, DVC and Snakemake."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from carryover.runs.folder import MANIFEST, DamagedRunError, StoredRun, open_run
from carryover.runs.locks import acquire

Tell = Callable[[str], object]
_KEYED = re.compile(r"[0-9a-f]{12}(\.partial|\.copy)?")


@dataclass(frozen=True)
class Store:
    root: Path

    @classmethod
    def default(cls) -> "Store":
        return cls(Path(os.environ.get("CARRYOVER_STORE") or ".store"))

    def finished(self, key: str) -> Path:
        return self.root / key

    def partial(self, key: str) -> Path:
        return self.root / f"{key}.partial"

    def lock(self, key: str, on_wait: Callable[[], object]) -> IO[bytes]:
        return acquire(self.root / "locks" / key, on_wait)

    def verified(self, folder: Path, key: str, tell: Tell) -> StoredRun | None:
        """The run in `folder`, if it is there and sound. A damaged one is set aside."""
        try:
            return open_keyed(folder, key)
        except DamagedRunError as error:
            tell(f"{str(error).partition('. Run')[0]}. Set aside in {self.set_aside(folder)}")
            return None

    def set_aside(self, folder: Path) -> Path:
        (self.root / "aside").mkdir(parents=True, exist_ok=True)
        place = Path(tempfile.mkdtemp(prefix=f"{folder.name}-", dir=self.root / "aside"))
        shutil.move(folder, place)
        return place

    def keep(self, run: StoredRun) -> None:
        """Take in a run that came from elsewhere, such as `dvc pull`."""
        if not self.finished(run.key).exists():
            with self.lock(run.key, lambda: None):
                if not self.finished(run.key).exists():
                    copy_run(run, self.finished(run.key))

    def unused(self, keep: Collection[str]) -> list[Path]:
        """The runs, finished or not, whose keys are not in `keep`, and all that was set aside."""
        runs = (path for path in self.root.glob("*/") if _KEYED.fullmatch(path.name))
        return sorted([*(p for p in runs if p.stem not in keep), *self.root.glob("aside/*")])

    def delete(self, folder: Path) -> bool:
        """Delete one of `unused`, unless a job is at work on it."""
        try:
            with self.lock(folder.stem, _refuse_to_wait):
                shutil.rmtree(folder)
        except InterruptedError:
            return False
        return True


def _refuse_to_wait() -> None:
    raise InterruptedError


def open_keyed(folder: Path, key: str) -> StoredRun | None:
    """The run `key`, or None if `folder` holds nothing."""
    if not folder.is_dir() or not any(folder.iterdir()):
        return None
    run = open_run(folder)
    if run.key != key:
        raise DamagedRunError(f"{folder / MANIFEST} belongs to another run, {run.key}")
    return run


def copy_run(run: StoredRun, destination: Path) -> None:
    """The copy appears whole or not at all."""
    staging = destination.with_name(f"{destination.name}.copy")
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    for name in (*run.checksums, MANIFEST):
        shutil.copyfile(run.folder / name, staging / name)
    shutil.rmtree(destination, ignore_errors=True)
    staging.rename(destination)
