"""Which of a study's runs exist, bringing them into its results, and what is left to train."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from carryover.errors import InputError
from carryover.staleness.keys import Run
from carryover.store.folder import DamagedRunError, StoredRun, open_run
from carryover.store.provenance import libraries
from carryover.store.store import Store, Tell, copy_run, open_keyed, remove_run, run_files
from carryover.workflow.plan import RESULTS, Plan


def run_folders() -> Iterator[tuple[str, Path]]:
    """The key and folder of each run that lies in results, wanted or not."""
    for folder in sorted(RESULTS.glob("*/runs/*/*/seed*-*")):
        yield folder.name.rpartition("-")[2], folder


def earlier_runs(plan: Plan, run: Run) -> Iterator[StoredRun]:
    """The sound runs in the study's results that have this run's task, method and seed."""
    for folder in sorted(plan.folder(run).parent.glob(f"seed{run.spec.seed}-*")):
        with suppress(InputError):
            yield open_run(folder)


class Inventory:
    """A run is looked for in the study's results, in the store, then in any other results.

    `found` holds the runs that can be reused, and `reasons` why a stored one cannot, by path.
    Making an inventory changes nothing.
    """

    def __init__(self, plan: Plan, tell: Tell, retrain: Collection[str] = ()) -> None:
        self._plan, self._tell, self._store = plan, tell, Store.default()
        self._staleness = plan.staleness()
        self._damaged: list[Path] = []
        self.found: dict[str, StoredRun] = {}
        self.reasons: dict[str, str] = {}
        chosen = {run.key for run in plan.matching(list(retrain), "--retrain")}
        self._retrained = [r for r in plan.runs if chosen & {r.key, r.source and r.source.key}]
        self.reasons |= {run.path: "--retrain" for run in self._retrained}
        for run in plan.runs:
            if run.path not in self.reasons:
                self._find(run)
        self.missing = [run for run in plan.runs if run.path not in self.found]

    def gather(self) -> None:
        """Leave in the study's results each wanted run that can be reused, and no other."""
        self._store.note_user(RESULTS)
        if self.missing:
            self._staleness.places.close_outputs()
        for folder in self._damaged:
            self._tell(f"{folder} was set aside in {self._store.set_aside(folder)}")
        for run in self._retrained:
            with self._store.lock(run.key, partial(self._tell, f"Waiting for {run.name}.")):
                stored = (*self._store.versions(run.key), self._store.partial(run.key))
                for place in filter(run_files, (self._plan.folder(run), *stored)):
                    self._store.set_aside(place)
        for run in self._plan.runs:
            home, found = self._plan.folder(run), self.found.get(run.path)
            if not found or found.folder != home:
                # The store keeps a stale run for a reverted edit.
                if stale := open_keyed(home, run.key):
                    self._store.keep(stale)
                    remove_run(home)
                if found:
                    copy_run(found, home)
            if found and not self._store.finished(run.key).exists():
                self._store.keep(found)

    def _find(self, run: Run) -> None:
        source = self.found.get(run.source.path) if run.source else None
        for place in self._places(run):
            try:
                stored = open_keyed(place, run.key)
            except DamagedRunError as error:
                self._tell(str(error).partition(". Run")[0])
                self.reasons.setdefault(run.path, "damaged")
                # Another study's folder is left for that study to mend.
                if place == self._plan.folder(run) or place.parent == self._store.root:
                    self._damaged += [place] * (place not in self._damaged)
                continue
            if stored and (reason := self._staleness.reason(stored, source)):
                is_open = run.source and not source and not self._staleness.changed_reads(stored)
                self.reasons.setdefault(
                    run.path, "if its source policy changes" if is_open else reason
                )
            elif stored:
                self.found[run.path] = stored
                return

    def _places(self, run: Run) -> Iterator[Path]:
        yield (home := self._plan.folder(run))
        yield from self._store.versions(run.key)
        yield from (folder for folder in self._elsewhere[run.key] if folder != home)

    @cached_property
    def _elsewhere(self) -> dict[str, list[Path]]:
        folders = defaultdict(list)
        for key, folder in run_folders():
            folders[key].append(folder)
        return folders


def version_warnings(found: Iterable[StoredRun]) -> Iterator[str]:
    installed = libraries("transfer")
    counts = Counter(
        (name, version)
        for run in found
        for name, version in run.libraries.items()
        if version != installed[name]
    )
    for (name, version), count in sorted(counts.items()):
        yield (
            f"{count} reused runs were trained with {name} {version}, and {installed[name]} is "
            "installed. `carryover run --retrain '*'` trains them again"
        )


def format_notice(plan: Plan, missing: list[Run]) -> Iterator[str]:
    """Runs of format 1 cannot be reused, which a user who has them should hear beforehand."""
    earlier = (list(earlier_runs(plan, run)) for run in missing)
    old = [run for runs in earlier if all(each.format == 1 for each in runs) for run in runs]
    if old:
        yield (
            f"{len(old)} stored runs have format 1. They were computed with arithmetic that "
            "depends on the CPU, so they are trained again, with arithmetic that does not. The old "
            "runs stay where they are, and still open, until `carryover prune` deletes them"
        )
