"""The store: every finished run by key, beyond the reach of git, DVC and Snakemake.

Runs with one key can differ in what they read. The latest lies in `<key>`, and the others in
`<key>.<hash>`, where a reverted edit finds them.
"""

import re
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from carryover.errors import InputError
from carryover.hashing import json_digest, store_root
from carryover.store.folder import (
    FILES,
    MANIFEST,
    PROVENANCE,
    READS,
    RUN_FILES,
    SOURCE_FILES,
    DamagedRunError,
    StoredRun,
    is_in_files,
    listed_files,
    open_run,
    write_json,
)
from carryover.store.locks import acquire

Tell = Callable[[str], object]
_KEYED = re.compile(r"[0-9a-f]{12}(\.[0-9a-f]{16})?(\.partial|\.copy)?")


@dataclass(frozen=True)
class Store:
    root: Path

    @classmethod
    def default(cls) -> "Store":
        return cls(store_root())

    def finished(self, key: str) -> Path:
        return self.root / key

    def partial(self, key: str) -> Path:
        return self.root / f"{key}.partial"

    def versions(self, key: str) -> Iterator[Path]:
        """The folders of all finished runs with this key, the latest first."""
        if self.finished(key).exists():
            yield self.finished(key)
            yield from sorted(self.root.glob(f"{key}.{'?' * 16}"))

    def lock(self, key: str, on_wait: Callable[[], object]) -> IO[bytes]:
        return acquire(self.root / "locks" / key, on_wait)

    def verified(self, folder: Path, key: str, tell: Tell) -> StoredRun | None:
        """Returns the run in `folder`, or None if it is missing or damaged (and then set aside)."""
        try:
            return open_keyed(folder, key)
        except DamagedRunError as error:
            tell(f"{str(error).partition('. Run')[0]}. Set aside in {self.set_aside(folder)}")
            return None

    def set_aside(self, folder: Path) -> Path:
        (self.root / "aside").mkdir(parents=True, exist_ok=True)
        place = Path(tempfile.mkdtemp(prefix=f"{folder.name}-", dir=self.root / "aside"))
        for path in run_files(folder):
            shutil.move(path, _with_parents(place / path.relative_to(folder)))
        remove_run(folder)
        return place

    def finish(self, folder: Path) -> StoredRun:
        """Make the sealed run in `folder` the latest of its key. The caller holds the lock."""
        run = open_run(folder)
        latest = self.finished(run.key)
        if earlier := self.verified(latest, run.key, lambda message: None):
            copy_run(earlier, latest.with_suffix(f".{_version(earlier)}"))
        copy_run(run, latest)
        remove_run(folder)
        return open_run(latest)

    def keep(self, run: StoredRun) -> None:
        """Copies `run` into the store, unless the store has an undamaged copy of it already."""
        with self.lock(run.key, lambda: None):
            for folder in self.versions(run.key):
                stored = self.verified(folder, run.key, lambda message: None)
                if stored and _version(stored) == _version(run):
                    return
            latest = self.finished(run.key)
            copy_run(run, latest.with_suffix(f".{_version(run)}") if latest.exists() else latest)

    def note_user(self, results: Path) -> None:
        """Records that `results` uses this store, so that other folders do not prune its runs."""
        if (whole := results.absolute()).parent != self.root.resolve().parent:
            (self.root / "users").mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                (self.root / "users" / json_digest(str(whole))).symlink_to(whole)

    def users(self, results: Path) -> set[Path]:
        """The other folders' `results` that use this store."""
        found = (self.root.resolve().parent / results, *self.root.glob("users/*"))
        return {path.resolve() for path in found} - {results.resolve()}

    def unused(self, keep: Collection[str]) -> list[Path]:
        """The runs, finished or not, whose keys are not in `keep`, and all that was set aside."""
        runs = (path for path in self.root.glob("*") if _KEYED.fullmatch(path.name))
        found = [*(path for path in runs if path.name[:12] not in keep), *self.root.glob("aside/*")]
        return sorted(path for path in found if run_files(path))

    def delete(self, folder: Path) -> bool:
        """Deletes a folder from `unused`. Returns False, and keeps it, if a job holds its lock."""
        try:
            with self.lock(folder.name[:12], _refuse_to_wait):
                remove_run(folder)
        except InterruptedError:
            return False
        return True


def _refuse_to_wait() -> None:
    raise InterruptedError


def _version(run: StoredRun) -> str:
    return json_digest([run.digest_with_files, run.source_digest, run.checksums.get(READS)])


def run_files(folder: Path) -> list[Path]:
    """The files in `folder` that are a run's own, the manifest first."""
    found = [folder / name for name in RUN_FILES if (folder / name).is_file()]
    if _is_scratch(folder):
        return found + [path for path in _under(folder) if path.is_file()]
    return found + (listed_files(folder) if (folder / FILES).exists() else [])


def _is_scratch(folder: Path) -> bool:
    """Whether `folder` is a partial run, a temporary copy, or a run that was set aside.

    It may lack a manifest, and everything under its files/ is carryover's or the run's.
    """
    return folder.suffix in (".partial", ".copy") or folder.parent.name == "aside"


def _under(folder: Path) -> list[Path]:
    """Returns a method's folders in `folder` and their contents, deepest first. Follows no link."""
    tops = [top for top in (folder / FILES, folder / SOURCE_FILES) if not top.is_symlink()]
    return sorted((path for top in tops for path in (top, *top.rglob("*"))), reverse=True)


def _with_parents(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def remove_run(folder: Path) -> None:
    """Delete a run's own files, and its folder unless someone has put anything else there."""
    for path in run_files(folder):
        path.unlink()
    for path in (*_under(folder), folder):
        with suppress(OSError):
            path.unlink() if _is_scratch(folder) and path.is_symlink() else path.rmdir()


def open_keyed(folder: Path, key: str) -> StoredRun | None:
    """Opens the run `key` in `folder`, or returns None if no run is there.

    Raises DamagedRunError if the run is damaged, or has another key.
    """
    try:
        run = open_run(folder)
    except DamagedRunError:
        # When DVC removes a run, it leaves the provenance behind.
        if folder.is_dir() and set(run_files(folder)) - {folder / PROVENANCE}:
            raise
        return None
    if run.key != key:
        raise DamagedRunError(f"{folder / MANIFEST} belongs to another run, {run.key}")
    return run


def copy_run(run: StoredRun, destination: Path) -> None:
    """Copies `run` to `destination`, replacing any run there. The manifest is written last."""
    staging = destination.with_name(f"{destination.name}.copy")
    for name in (name for name in run.files if not is_in_files(destination, name)):
        raise InputError(f"{destination / name} is a link, or lies under one. Move the link away")
    remove_run(staging)
    staging.mkdir(parents=True, exist_ok=True)
    for name in (*run.checksums, MANIFEST):
        shutil.copyfile(run.folder / name, _with_parents(staging / name))
    if run.provenance:
        write_json(staging / PROVENANCE, run.provenance)
    remove_run(destination)
    if destination.exists():
        for path in reversed(run_files(staging)):
            path.rename(_with_parents(destination / path.relative_to(staging)))
        remove_run(staging)
    else:
        staging.rename(destination)
