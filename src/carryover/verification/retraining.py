"""Training runs afresh, away from the results and the store."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from carryover.errors import InputError, RunError
from carryover.store.folder import MANIFEST, StoredRun, open_run
from carryover.store.store import Store
from carryover.study.run import Run
from carryover.workflow.jobs.run import RunJob, obtain
from carryover.workflow.processes import in_processes


def retrain(runs: Sequence[Run], study_folder: Path, scratch: Path) -> dict[str, StoredRun]:
    """Trains `runs`, which include their sources, in `scratch`. Returns them by path."""

    def train(run: Run) -> None:
        # What a method prints must not mix with a command's own output.
        sys.stdout = sys.stderr
        try:
            obtain(RunJob(run, study_folder, scratch), Store(scratch / "store"), lambda _: None)
        except (InputError, RunError) as error:
            sys.exit(f"error: {run.name}: {error}")

    for depth in sorted({len(run.lineage) for run in runs}):
        stage = [run for run in runs if len(run.lineage) == depth]
        in_processes(partial(train, run) for run in sorted(stage, key=lambda run: -run.seconds))
        if failed := [run.name for run in stage if not (scratch / run.path / MANIFEST).exists()]:
            raise RunError(f"{failed[0]} could not be trained, for the reason above")
    return {run.path: open_run(scratch / run.path) for run in runs}
