"""Which of a study's runs exist, bringing them into its results, and what is left to train."""

import json
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from carryover.errors import InputError
from carryover.pipeline.plan import RESULTS, Plan
from carryover.runs.folder import DamagedRunError, StoredRun
from carryover.runs.keys import Run
from carryover.runs.provenance import libraries
from carryover.runs.store import Store, Tell, copy_run, open_keyed
from carryover.study.fingerprints import digest

STAMP = "_runs"
"""In a build of the tables: a hash of the runs that they were made from."""


def run_folders() -> Iterator[tuple[str, Path]]:
    """The key and folder of each run that lies in results, wanted or not."""
    for folder in sorted(RESULTS.glob("*/runs/*/*/seed*-*")):
        yield folder.name.rpartition("-")[2], folder


class Inventory:
    """A run is looked for in the study's results, in the store, then in any other results."""

    def __init__(self, plan: Plan, tell: Tell) -> None:
        self._plan, self._tell, self._store = plan, tell, Store.default()
        self._elsewhere: dict[str, list[Path]] | None = None
        self.damaged: set[str] = set()

    def missing(self) -> list[Run]:
        """The runs that would train. Nothing is changed."""
        return [run for run in self._plan.runs if not self._is_sound(run)]

    def gather(self) -> tuple[list[StoredRun], list[Run]]:
        """Put each run in its place, and set damaged ones aside. Gives found and missing."""
        found, missing = [], []
        for run in self._plan.runs:
            sound = (
                self._store.verified(place, run.key, self._tell) for place in self._places(run)
            )
            if (stored := next(filter(None, sound), None)) is None:
                missing.append(run)
                continue
            if stored.folder != self._plan.folder(run):
                copy_run(stored, self._plan.folder(run))
            self._store.keep(stored)
            found.append(stored)
        return found, missing

    def discard(self, runs: Sequence[Run]) -> None:
        """Set these runs aside, so that they train again."""
        for run in runs:
            with self._store.lock(run.key, partial(self._tell, f"Waiting for {run.name}.")):
                for place in [*self._places(run), self._store.partial(run.key)]:
                    if place.exists():
                        self._store.set_aside(place)

    def _places(self, run: Run) -> Iterator[Path]:
        yield self._plan.folder(run)
        yield self._store.finished(run.key)
        if self._elsewhere is None:
            self._elsewhere = {}
            for key, folder in run_folders():
                self._elsewhere.setdefault(key, []).append(folder)
        yield from (f for f in self._elsewhere.get(run.key, []) if f != self._plan.folder(run))

    def _is_sound(self, run: Run) -> bool:
        for place in self._places(run):
            try:
                if open_keyed(place, run.key):
                    return True
            except DamagedRunError as error:
                self.damaged.add(run.key)
                self._tell(str(error))
        return False


def matching(plan: Plan, patterns: Sequence[str]) -> list[Run]:
    """The runs whose `task/method/seedK`, or whole parts of it, match; and those built on them."""
    keys: set[str] = set()
    for pattern in patterns:
        forms = (pattern, f"{pattern}/*", f"*/{pattern}", f"*/{pattern}/*")
        hits = {r.key for r in plan.runs if any(fnmatchcase(r.name, form) for form in forms)}
        if not hits:
            raise InputError(
                f"--retrain {pattern!r} matches no run. Runs are named like {plan.runs[-1].name}"
            )
        keys |= hits
    return [run for run in plan.runs if run.key in keys or (run.source and run.source.key in keys)]


def version_warnings(found: Sequence[StoredRun]) -> Iterator[str]:
    installed = libraries("transfer")
    counts = Counter(
        (name, version)
        for run in found
        for name, version in run.json("provenance.json")["libraries"].items()
        if name in ("mujoco", "torch") and version != installed[name]
    )
    for (name, version), count in sorted(counts.items()):
        yield (
            f"{count} reused runs were trained with {name} {version}, and {installed[name]} is "
            "installed. `carryover run --retrain '*'` trains them again"
        )


def drop_stale_builds(plan: Plan, found: Sequence[StoredRun], complete: bool) -> None:
    """A key names a run's inputs. Its bytes may still differ, after --retrain or a `dvc pull`."""
    stamp = plan.tables / STAMP
    if not (complete and stamp.is_file() and stamp.read_text() == contents(found)):
        shutil.rmtree(plan.tables, ignore_errors=True)
        shutil.rmtree(plan.report, ignore_errors=True)


def contents(runs: Sequence[StoredRun]) -> str:
    return digest(json.dumps([run.checksums for run in runs], sort_keys=True).encode())
