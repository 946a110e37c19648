"""Which of a study's runs exist, bringing them into its results, and what is left to train."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from carryover.errors import InputError
from carryover.saving import write_whole
from carryover.staleness.decision import Stale, why_stale
from carryover.staleness.reads.current import CurrentInputs
from carryover.store.folder import DamagedRunError, StoredRun, json_bytes, open_run
from carryover.store.provenance import libraries
from carryover.store.store import Store, Tell, copy_run, open_keyed, remove_run, run_files
from carryover.study.run import Run
from carryover.workflow.plan import RESULTS, RETRAINING, Plan


def run_folders() -> Iterator[tuple[str, Path]]:
    """The key and folder of each run that lies in results, wanted or not."""
    for folder in sorted(RESULTS.glob("*/runs/*/*/seed*-*")):
        yield folder.name.rpartition("-")[2], folder


class ReusableRuns:
    """A run is looked for in the study's results, in the store, then in any other results.

    `found` holds the runs that can be reused, and `reasons` why a stored one cannot, by path.
    Only `gather` changes any file. Given a `stage` of the plan, it looks for that one's runs alone.
    Runs that are already `found` are not judged again.
    """

    def __init__(
        self,
        plan: Plan,
        tell: Tell,
        retrain: Collection[str] = (),
        inputs: CurrentInputs | None = None,
        stage: Plan | None = None,
        found: Mapping[str, StoredRun] = {},
    ) -> None:
        self.plan, self._tell, self._store = plan, tell, Store.default()
        self._inputs = inputs or plan.inputs()
        self._damaged: list[Path] = []
        self.found = dict(found)
        self.reasons: dict[str, str] = {}
        runs = plan.possible_runs if retrain else []
        chosen = {run.key for run in plan.matching(list(retrain), "--retrain", runs)}
        asked = [run for run in runs if chosen & {each.key for each in run.lineage}]
        self._patterns, self._note = sorted(retrain), plan.build / RETRAINING
        patterns, self._restarted = _unfinished_retraining(self._note)
        begun = self._restarted if retrain and patterns == self._patterns else set()
        if begun:
            tell(f"this goes on with an unfinished --retrain. To start over, delete {self._note}")
        self._retrained = [run for run in asked if run.key not in begun]
        self.reasons |= {run.path: "--retrain" for run in self._retrained}
        self.add_stage(stage or plan)

    def add_stage(self, plan: Plan) -> None:
        """Go on to a plan that has all of the runs so far, and more."""
        self.plan, self.missing = plan, self.lacking(plan.runs)

    def lacking(self, runs: list[Run]) -> list[Run]:
        """Look for `runs`, and return those that must train. A source comes before its users."""
        for run in runs:
            if run.path not in self.reasons and run.path not in self.found:
                self._find(run)
        return [run for run in runs if run.path not in self.found]

    def gather(self) -> None:
        """Leave in the study's results each wanted run that can be reused, and no other."""
        self._store.note_user(RESULTS)
        if self.missing:
            self._inputs.names.close_outputs()
        for folder in self._damaged:
            self._tell(f"{folder} was set aside in {self._store.set_aside(folder)}")
        for run in self._retrained:
            with self._store.lock(run.key, partial(self._tell, f"Waiting for {run.name}.")):
                stored = (*self._store.versions(run.key), self._store.partial(run.key))
                for place in filter(run_files, (self.plan.folder(run), *stored)):
                    self._store.set_aside(place)
        if self._retrained:
            keys = sorted(self._restarted.union(run.key for run in self._retrained))
            write_whole({self._note: json_bytes([self._patterns, keys])})
        for run in self.plan.runs:
            home, found = self.plan.folder(run), self.found.get(run.path)
            if not found or found.folder != home:
                # The store keeps a stale run for a reverted edit.
                if stale := open_keyed(home, run.key):
                    self._store.keep(stale)
                    remove_run(home)
                if found:
                    copy_run(found, home)
            if found and not self._store.finished(run.key).exists():
                self._store.keep(found)

    def near_misses(self, run: Run) -> Iterator[tuple[StoredRun, Stale]]:
        """The stale runs with its key, and those with its name in the study's results."""
        folders = self.plan.folder(run).parent.glob(f"seed{run.spec.seed}-*")
        for folder in (*self._store.versions(run.key), *sorted(folders)):
            with suppress(InputError):
                stored = open_run(folder)
                if stale := why_stale(run, stored, self._source(run), self._inputs):
                    yield stored, stale

    def reason(self, run: Run) -> str:
        """Why a missing run will train, in a few words."""
        if run.path in self.reasons:
            return self.reasons[run.path]
        if self._store.partial(run.key).exists():
            return "unfinished"
        if reasons := [stale.reason for _, stale in self.near_misses(run)]:
            return min(reasons, key=len)
        if (method := self.plan.folder(run).parent).exists():
            return "new seed"
        if method.parent.exists():
            return "new method"
        return "new family" if run.part == "meta" else "new task"

    def _source(self, run: Run) -> StoredRun | None:
        return self.found.get(run.source.path) if run.source else None

    def _find(self, run: Run) -> None:
        source = self._source(run)
        for place in self._places(run):
            try:
                stored = open_keyed(place, run.key)
            except DamagedRunError as error:
                self._tell(str(error).partition(". Run")[0])
                self.reasons.setdefault(run.path, "damaged")
                # Another study's folder is left for that study to mend.
                if place == self.plan.folder(run) or place.parent == self._store.root:
                    self._damaged += [place] * (place not in self._damaged)
                continue
            if stored and (stale := why_stale(run, stored, source, self._inputs)):
                self.reasons.setdefault(run.path, stale.reason)
            elif stored:
                self.found[run.path] = stored
                return

    def _places(self, run: Run) -> Iterator[Path]:
        yield (home := self.plan.folder(run))
        yield from self._store.versions(run.key)
        if run.key not in self._restarted:
            yield from (folder for folder in self._elsewhere[run.key] if folder != home)

    @cached_property
    def _elsewhere(self) -> dict[str, list[Path]]:
        folders = defaultdict(list)
        for key, folder in run_folders():
            folders[key].append(folder)
        return folders


def _unfinished_retraining(note: Path) -> tuple[list[str], set[str]]:
    """The patterns of that `--retrain`, and the keys whose earlier runs it has set aside."""
    try:
        patterns, keys = json.loads(note.read_bytes())
    except (OSError, ValueError):
        return [], set()
    return patterns, set(keys)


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
