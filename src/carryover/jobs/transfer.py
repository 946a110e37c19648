"""Train one transfer run in a folder, resuming from its checkpoint."""

import shutil
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from safetensors.numpy import save

from carryover.jobs.policies import POLICY, source_policy_of
from carryover.runs.checkpoint import read_checkpoint, write_checkpoint
from carryover.runs.folder import DamagedRunError, write_csv, write_json
from carryover.runs.progress import ProgressFile
from carryover.study.transfer import TransferRun
from carryover.transfer.experiment import Experiment
from carryover.transfer.policy import Policy

CHECKPOINT = "checkpoint"
ROBOT_FILE = "robot.xml"


class Training:
    saved = ("experiment", "progress", "seconds")

    def __init__(self, spec: TransferRun, folder: Path, source: Path | None) -> None:
        self._spec, self._folder = spec, folder
        self.progress = ProgressFile(folder / "progress.csv")
        self.experiment = Experiment(spec, source_policy_of(spec, source), self._log)
        self.seconds = 0.0
        self._clock = self._next_checkpoint = time.perf_counter()

    def run(self) -> list[str]:
        """Train, write the run's files, and give their names."""
        self._resume()
        self._clock = time.perf_counter()
        self.experiment.run()
        write_json(self._folder / "result.json", self.experiment.result())
        self._tick()
        write_csv(self._folder / "curve.csv", self.experiment.curve.rows())
        names = ["result.json", "curve.csv"] + ["progress.csv"] * bool(self.progress.rows)
        if isinstance(policy := self.experiment.method.policy(), Policy):
            (self._folder / POLICY).write_bytes(save(policy.to_arrays()))
            names.append(POLICY)
        if model := self._spec.target.xml_file:
            shutil.copyfile(model.verified(), self._folder / ROBOT_FILE)
            names.append(ROBOT_FILE)
        return names

    def _resume(self) -> None:
        if (checkpoint := self._folder / CHECKPOINT).exists():
            try:
                read_checkpoint(checkpoint, self)
                sys.stderr.write(f"Resuming after {self.experiment.target_meter.steps} steps.\n")
            except DamagedRunError as error:
                sys.stderr.write(f"{error}. Starting again.\n")
        self.progress.rewrite()

    def _log(self, scalars: Mapping[str, float]) -> None:
        self.progress.append(scalars)
        now = self._tick()
        if self.experiment.is_resumable and now >= self._next_checkpoint:
            write_checkpoint(self._folder / CHECKPOINT, self)
            # Every two seconds, unless that would take over 1% of the time.
            self._next_checkpoint = now + max(2.0, 100 * (time.perf_counter() - now))

    def _tick(self) -> float:
        before, self._clock = self._clock, time.perf_counter()
        self.seconds += self._clock - before
        return self._clock
