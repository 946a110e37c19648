"""Put one run into the results: from the store if it is there, and else by training it.

python -m carryover.workflow.jobs.run RUN/run.json
"""

import os
import sys
import time
import traceback
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from carryover.errors import RunError
from carryover.matrixrl.settings import MetaRun
from carryover.staleness.conditions import Conditions
from carryover.staleness.decision import why_stale
from carryover.staleness.reads.current import CurrentInputs
from carryover.staleness.reads.variables import masked, variables_now
from carryover.staleness.revisions import parts_of, revisions
from carryover.store.folder import (
    READS,
    open_run,
    seal,
    write_json,
)
from carryover.store.provenance import provenance, study_commit
from carryover.store.store import Store, Tell, copy_run
from carryover.study.run import Run
from carryover.workflow.jobs.job_list import JobList, results_of
from carryover.workflow.jobs.outcome import DONE, TRAINED, run_job
from carryover.workflow.processes import collect_garbage_often, start_process


@dataclass(frozen=True)
class RunJob:
    """What a job needs to do one run without reading the study again."""

    run: Run
    study_folder: Path
    results: Path
    claims: tuple[str, ...] = ()
    """The digests of the claims that the study states. They go into the provenance alone."""
    variables: dict[str, str] = field(default_factory=variables_now)
    """Those of the command that wrote this job."""

    @property
    def source(self) -> Path | None:
        return self.results / self.run.source.path if self.run.source else None

    def inputs(self) -> CurrentInputs:
        return CurrentInputs(self.study_folder, self.variables)

    @classmethod
    def listed(cls, jobs: JobList, manifest: str) -> "RunJob":
        folders = Path(jobs.study_folder), Path(jobs.results)
        return cls(jobs.run(manifest), *folders, tuple(jobs.claims), masked(jobs.variables))


def obtain(job: RunJob, store: Store, tell: Tell, retrain: bool = False) -> str:
    """Gives the outcome. The run is there already if its source policy came out as before."""
    run, key, outcome = job.run, job.run.key, DONE
    if revisions(parts_of(run.spec)) != run.code:
        raise RunError("carryover's code changed after the study was read. Run it again")
    source = open_run(job.source) if job.source else None
    with store.lock(key, lambda: tell("Another command is training this run. Waiting for it.")):
        inputs = job.inputs()
        sound = filter(None, (store.verified(place, key, tell) for place in store.versions(key)))
        stored = next((each for each in sound if not why_stale(run, each, source, inputs)), None)
        if retrain or not stored:
            store.partial(key).mkdir(exist_ok=True)
            tell(f"Training in {store.partial(key)}")
            _train(job, store.partial(key), Conditions(run, source, job.inputs, store.root))
            stored, outcome = store.finish(store.partial(key)), TRAINED
        copy_run(stored, job.results / run.path)
    return outcome


def _train(job: RunJob, folder: Path, conditions: Conditions) -> None:
    run, origins = job.run, {"study": study_commit(job.study_folder), "claims": job.claims}
    if isinstance(run.spec, MetaRun):
        from carryover.matrixrl.training import train as train_meta

        start = time.perf_counter()
        names = train_meta(run.spec, folder)
        seconds = {"training": time.perf_counter() - start, "evaluation": 0}
    else:
        from carryover.transfer.training import train

        collect_garbage_often()
        try:
            with conditions.recorder.recording():
                names, seconds = train(run.spec, folder, job.source, conditions)
        except SystemExit as stop:
            frame = traceback.extract_tb(stop.__traceback__)[-1]
            raise RunError(
                f"line {frame.lineno} of {frame.filename} called sys.exit({stop.code!r}) before "
                "the run had finished. Return from `learn` to end training early"
            ) from None
    state = conditions.state()
    records = {
        "spec.json": run.identity,
        "provenance.json": provenance(run.part, state["probe"], seconds) | origins,
        READS: [read._asdict() for read in state["reads"]],
    }
    for name, record in records.items():
        write_json(folder / name, record)
    seal(folder, run.key, [*names, *records], state["source"])


def _do_job(manifest: str) -> str:
    jobs = JobList.read(results_of(Path(manifest)))
    return obtain(RunJob.listed(jobs, manifest), Store.default(), _tell, manifest in jobs.retrain)


def _tell(message: str) -> None:
    sys.stderr.write(f"{message}\n")


if __name__ == "__main__":
    start_process()
    status = run_job(partial(_do_job, sys.argv[1]), Path(sys.argv[1]))
    sys.stdout.flush()
    # Tearing torch down takes half a second, and nothing is left to save.
    os._exit(status)
