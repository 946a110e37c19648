"""Put one run into the results: from the store if it is there, and else by training it.

python -m carryover.workflow.jobs.run ORDER.json
"""

import errno
import json
import os
import sys
import time
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from carryover.determinism.numerics import numerics_probe, probe_differences, probed_libraries
from carryover.errors import InputError, RunError
from carryover.hashing import store_root
from carryover.inputs.files import WITH_PATHS, has_users_code, own_files
from carryover.matrixrl.settings import MetaRun
from carryover.staleness.keys import Run
from carryover.staleness.reads.current import ENGINE, Read, Staleness
from carryover.staleness.reads.recorder import Recorder
from carryover.staleness.reads.variables import variables_now
from carryover.staleness.revisions import parts_of, revisions
from carryover.store.folder import (
    READS,
    DamagedRunError,
    StoredRun,
    open_run,
    seal,
    write_json,
)
from carryover.store.provenance import libraries, provenance, study_commit
from carryover.store.store import Store, Tell, copy_run
from carryover.study.transfer import TransferRun
from carryover.workflow.processes import collect_garbage_often, start_process

DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


@dataclass(frozen=True)
class Order:
    """What a job needs to do one run without reading the study again."""

    run: Run
    study_folder: Path
    results: Path
    claims: tuple[str, ...] = ()
    """The digests of the claims that the study states. They go into the provenance alone."""
    variables: dict[str, str] = field(default_factory=variables_now)
    """Those of the command that gave the order."""

    @property
    def source(self) -> Path | None:
        return self.results / self.run.source.path if self.run.source else None

    def staleness(self) -> Staleness:
        return Staleness(self.study_folder, self.variables)

    def write(self, path: Path) -> None:
        def written(run: Run) -> dict[str, Any]:
            spec = run.spec.model_dump(mode="json", context=WITH_PATHS)
            return {"task": run.task, "method": run.method, "spec": spec, "code": run.code}

        runs = [written(run) for run in (self.run.source, self.run) if run]
        # Not sorted: a user's method gets its options in the order in which they were written.
        folders = str(self.study_folder), str(self.results)
        variables = self.variables if has_users_code(self.run.spec) else {}
        path.write_text(json.dumps([runs, *folders, self.claims, variables]))

    @classmethod
    def read(cls, path: Path) -> "Order":
        if not path.exists():
            raise RunError("the study changed after the command had read it. Run it again")
        runs, study_folder, results, claims, variables = json.loads(path.read_bytes())
        run = None
        for each in runs:
            spec = (MetaRun if "family" in each["spec"] else TransferRun).model_validate(
                each["spec"]
            )
            run = Run(each["task"], each["method"], spec, each["code"], run)
        assert run
        return cls(run, Path(study_folder), Path(results), tuple(claims), variables)


class Conditions:
    """What a run depends on besides its key: what it reads, its source run and the arithmetic."""

    def __init__(self, order: Order, store: Store, source: StoredRun | None) -> None:
        known = [store.root, *filter(None, [order.source]), *own_files(order.run.spec)]
        settings = order.run.spec.model_dump(mode="json")
        self.recorder = Recorder(order.staleness(), [*known, store_root()], _options_in(settings))
        self._order, self._source = order, source and source.digest
        self._libraries = {"numpy"}
        self._engine = [libraries(order.run.part).get(name) for name in ENGINE]

    def state(self) -> dict[str, Any]:
        if self._order.run.part == "transfer":
            self._libraries |= {"mujoco", "onnxruntime", "scipy", "torch"} & sys.modules.keys()
        with self.recorder.paused():
            probe = numerics_probe(self._libraries)
        reads = self.recorder.reads()
        return {"reads": reads, "probe": probe, "source": self._source, "engine": self._engine}

    def resume(self, state: dict[str, Any]) -> None:
        reads = [Read(*read) for read in state["reads"]]
        with self.recorder.paused():
            if changed := (staleness := self._order.staleness()).changed(reads):
                raise DamagedRunError(f"{staleness.describe(changed)} after the checkpoint")
        if state.get("engine") != self._engine:
            raise DamagedRunError("MuJoCo or Gymnasium changed after the checkpoint")
        if state["source"] != self._source:
            raise DamagedRunError("the source policy changed after the checkpoint")
        if probe_differences(state["probe"]):
            raise DamagedRunError("the checkpoint was made with other arithmetic")
        self.recorder.add(reads)
        self._libraries.update(probed_libraries(state["probe"]))


def _options_in(settings: Any) -> list[Any]:
    """What a run's settings pass on to users' code."""
    robots = (settings.get(side, {}) for side in ("source", "target"))
    return [settings["method"].get("options"), *(robot.get("kwargs") for robot in robots)]


def obtain(order: Order, store: Store, tell: Tell, retrain: bool = False) -> StoredRun:
    run, key = order.run, order.run.key
    if revisions(parts_of(run.spec)) != run.code:
        raise RunError("carryover's code changed after the study was read. Run it again")
    source = open_run(order.source) if order.source else None
    with store.lock(key, lambda: tell("Another command is training this run. Waiting for it.")):
        staleness = order.staleness()
        sound = filter(None, (store.verified(place, key, tell) for place in store.versions(key)))
        stored = next((each for each in sound if not staleness.reason(each, source)), None)
        if retrain or not stored:
            store.partial(key).mkdir(exist_ok=True)
            tell(f"Training in {store.partial(key)}")
            _train(order, store.partial(key), Conditions(order, store, source))
            stored = store.finish(store.partial(key))
        copy_run(stored, order.results / run.path)
    return stored


def _train(order: Order, folder: Path, conditions: Conditions) -> None:
    run, origins = order.run, {"study": study_commit(order.study_folder), "claims": order.claims}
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
                names, seconds = train(run.spec, folder, order.source, conditions)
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


def _tell(message: str) -> None:
    sys.stderr.write(f"{message}\n")


def main(order: str) -> int:
    try:
        obtain(Order.read(Path(order)), Store.default(), _tell)
    except (InputError, RunError) as error:
        _tell(f"error: {error}")
        return 1
    except OSError as error:
        if error.errno not in DISK_ERRORS:
            raise
        _tell(f"error: cannot write: {error}. Make room and run again; finished runs are safe")
        return 1
    return 0


if __name__ == "__main__":
    start_process()
    status = main(*sys.argv[1:])
    sys.stdout.flush()
    # Tearing torch down takes half a second, and nothing is left to save.
    os._exit(status)
