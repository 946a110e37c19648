"""Train one transfer run in a folder, resuming from its checkpoint."""

import csv
import gc
import shutil
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors.numpy import save

from carryover.determinism.global_rng import global_state, seed_globals, set_global_state
from carryover.inputs.files import UserCode, located_in
from carryover.learners.policy import Policy
from carryover.simulation.interface import interface_of
from carryover.staleness.conditions import Conditions
from carryover.store.checkpoint import read_checkpoint, torch_weights, write_checkpoint
from carryover.store.folder import (
    INTERFACE,
    MODEL_FILES,
    DamagedRunError,
    StoredRun,
    open_run,
    write_csv,
    write_json,
)
from carryover.store.progress import ProgressFile
from carryover.study.transfer import TransferRun
from carryover.transfer.experiment import Experiment
from carryover.transfer.policies import POLICY, WEIGHTS, source_policy_of

CHECKPOINT = "checkpoint"


def train(
    spec: TransferRun, folder: Path, source: Path | None, conditions: Conditions
) -> tuple[list[str], dict[str, float]]:
    """Write the run's files, and give their names and the seconds spent."""
    seed_globals(spec.seed)
    for named in located_in(spec):
        if isinstance(named, UserCode):
            named.module()
    training = Training(spec, folder, source, conditions)
    if (folder / CHECKPOINT).exists():
        try:
            training.resume()
        # Changed code can make a checkpoint unfit in any way.
        except Exception as error:
            sys.stderr.write(f"Cannot resume: {error}. Starting again.\n")
            training = Training(spec, folder, source, conditions)
    gc.collect()  # Frees the replay buffer of a checkpoint that was read and then refused.
    names, evaluation = training.run(), training.experiment.curve.seconds
    return names, {"training": training.seconds - evaluation, "evaluation": evaluation}


class Training:
    saved = ("experiment", "progress", "seconds", "generators", "conditions")

    def __init__(
        self, spec: TransferRun, folder: Path, source: Path | None, conditions: Conditions
    ) -> None:
        self._spec, self._folder, self._conditions, self._source = spec, folder, conditions, source
        self.progress = ProgressFile(folder / "progress.csv")
        self.seconds = 0.0
        self.generators: dict[str, Any] = {}
        self.conditions: dict[str, Any] = {}
        self._clock = self._next_checkpoint = time.perf_counter()
        seed_globals(spec.seed)
        self.experiment = Experiment(
            spec, source_policy_of(spec, source), self._log, conditions.store
        )

    def resume(self) -> None:
        before = global_state()
        read_checkpoint(self._folder / CHECKPOINT, self)
        if not before.items() <= global_state().items():
            # Its episodes are restored by playing them again, which then goes another way.
            raise DamagedRunError("the environment draws on a global random generator")
        self._conditions.resume(self.conditions)
        self.progress.rewrite()
        set_global_state(self.generators)
        sys.stderr.write(f"Resuming after {self.experiment.target_meter.steps} steps.\n")

    def run(self) -> list[str]:
        """Train, write the run's files, and give their names."""
        self._clock = time.perf_counter()
        self.progress.rewrite()
        if self._spec.is_trained_apart and self._source:
            self._take_over(open_run(self._source))
        self.experiment.run()
        self.progress.rewrite()
        write_json(self._folder / "result.json", self.experiment.result())
        self._tick()
        write_csv(self._folder / "curve.csv", self.experiment.curve.rows())
        names = ["result.json", "curve.csv"] + ["progress.csv"] * bool(self.progress.rows)
        if isinstance(policy := self.experiment.method.policy(), Policy):
            (self._folder / POLICY).write_bytes(save(policy.to_arrays()))
            names.append(POLICY)
        if weights := dict(torch_weights(self.experiment.method)):
            (self._folder / WEIGHTS).write_bytes(save(weights))
            names.append(WEIGHTS)
        if POLICY in names and (self._spec.target.registered_by or self._spec.target.xml_file):
            # Exporting the policy must not need the user's code or meshes.
            write_json(self._folder / INTERFACE, interface_of(self._spec.target))
            names.append(INTERFACE)
        models = filter(None, (self._spec.target.xml_file, self._spec.source.xml_file))
        for name, model in zip(MODEL_FILES, dict.fromkeys(models), strict=False):
            shutil.copyfile(model.verified(), self._folder / name)
            names.append(name)
        return names

    def _take_over(self, trained: StoredRun) -> None:
        """A run that only scores a policy reports its cost, and its last row of progress."""
        result, meter = trained.json("result.json"), self.experiment.source_meter
        meter.steps, meter.diverged = result["simulator_steps"], result["diverged"]
        if "progress.csv" in trained.checksums:
            with (trained.folder / "progress.csv").open(encoding="utf-8", newline="") as file:
                *_, last = csv.DictReader(file)
            cells = ((name, cell) for name, cell in last.items() if cell)
            self.progress.append({n: int(c) if c.isdigit() else float(c) for n, c in cells})

    def _log(self, scalars: Mapping[str, float]) -> None:
        self.progress.append(scalars)
        now = self._tick()
        if now >= self._next_checkpoint and self.experiment.is_resumable:
            self.generators, self.conditions = global_state(), self._conditions.state()
            start = time.perf_counter()
            write_checkpoint(self._folder / CHECKPOINT, self)
            # Every two seconds, unless that would take over 1% of the time.
            self._next_checkpoint = now + max(2.0, 100 * (time.perf_counter() - start))

    def _tick(self) -> float:
        before, self._clock = self._clock, time.perf_counter()
        self.seconds += self._clock - before
        return self._clock
