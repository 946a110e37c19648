"""Recording what a run depends on as it trains, and whether its checkpoint is still of use."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from carryover.determinism.numerics import numerics_probe, probe_differences, probed_libraries
from carryover.hashing import store_root
from carryover.inputs.files import has_users_code, own_files
from carryover.staleness.reads.current import CurrentInputs, Read
from carryover.staleness.reads.recorder import Recorder
from carryover.store.folder import ENGINE, DamagedRunError, StoredRun
from carryover.store.provenance import libraries
from carryover.study.run import Run


class Conditions:
    """What a run depends on besides its key: what it reads, its source run and the arithmetic."""

    def __init__(
        self, run: Run, source: StoredRun | None, inputs: Callable[[], CurrentInputs], store: Path
    ) -> None:
        known = [store, *([source.folder] if source else []), *own_files(run.spec), store_root()]
        self.recorder = Recorder(inputs(), known, _options_in(run.spec.model_dump(mode="json")))
        self._run, self._inputs, self._source = run, inputs, source and source.digest_with_files
        self.store, self._libraries = store, {"numpy"}
        self._engine = [*map(libraries(run.part).get, ENGINE)]

    def state(self) -> dict[str, Any]:
        if self._run.part == "transfer":
            self._libraries |= {"mujoco", "onnxruntime", "torch"} & sys.modules.keys()
        # Other libraries import SciPy too, but only a fit or a user's code computes with it.
        if "fitting" in self._run.code or has_users_code(self._run.spec):
            self._libraries |= {"scipy"} & sys.modules.keys()
        with self.recorder.paused():
            probe = numerics_probe(self._libraries)
        reads = self.recorder.reads()
        return {"reads": reads, "probe": probe, "source": self._source, "engine": self._engine}

    def resume(self, state: dict[str, Any]) -> None:
        reads = [Read(*read) for read in state["reads"]]
        with self.recorder.paused():
            if changed := (inputs := self._inputs()).changed(reads):
                raise DamagedRunError(f"{inputs.describe(changed)} after the checkpoint")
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
