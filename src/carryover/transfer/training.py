"""Train one transfer run in a folder, resuming from its checkpoint."""

import csv
import gc
import json
import shutil
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors.numpy import save

from carryover.determinism.global_rng import global_state, seed_globals, set_global_state
from carryover.hashing import digest
from carryover.inputs.files import RunFolder, UserCode, has_users_code, located_in
from carryover.learners.policy import Policy
from carryover.methods.base.method import Method
from carryover.shifts.settings import Fitted
from carryover.simulation.interface import interface_of
from carryover.staleness.conditions import Conditions
from carryover.staleness.user_state import UserState
from carryover.store.checkpoint import read_checkpoint, saved_names, torch_weights, write_checkpoint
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
from carryover.transfer.experiment import FITTED, Experiment
from carryover.transfer.files import RunFiles
from carryover.transfer.policies import POLICY, WEIGHTS, source_policy_of

CHECKPOINT, NEXT_CHECKPOINT, HASHES = "checkpoint", "checkpoint.next", "checkpoint.json"


def train(
    spec: TransferRun, folder: Path, source: Path | None, conditions: Conditions
) -> tuple[list[str], dict[str, float]]:
    """Trains the run in `folder`. Returns the names of its files, and the seconds spent."""
    user = UserState()

    def built() -> Training:
        seed_globals(spec.seed)
        for named in located_in(spec):
            if isinstance(named, UserCode):
                named.module()
        return Training(spec, folder, source, conditions, user if has_users_code(spec) else None)

    training = built()
    try:
        if (folder / CHECKPOINT).exists():
            training.resume()
        names = training.run()
    # Changed code can make a checkpoint unfit in any way.
    except Exception as error:
        if training.is_sound:
            raise
        sys.stderr.write(f"Cannot resume: {error}. Starting again.\n")
        names = []
    if not names:
        (folder / CHECKPOINT).unlink()
        del training
        gc.collect()  # Frees the replay buffer of the checkpoint.
        user.unload()
        names = (training := built()).run()
    evaluation = training.experiment.curve.seconds
    return names, {"training": training.seconds - evaluation, "evaluation": evaluation}


class Training:
    """A checkpoint holds only what `saved` lists, so with a user's code it comes with hashes.

    They cover all that the code holds, and a resumed run must match them. If something outside
    `saved` has changed, they are taken one `log` later: by then it may have been set anew.
    """

    saved = ("experiment", "progress", "seconds", "generators", "conditions", "files")

    def __init__(
        self,
        spec: TransferRun,
        folder: Path,
        source: Path | None,
        conditions: Conditions,
        user: UserState | None,
    ) -> None:
        self._spec, self._folder, self._conditions, self._source = spec, folder, conditions, source
        self.progress = ProgressFile(folder / "progress.csv")
        self.seconds = 0.0
        self.generators: dict[str, Any] = {}
        self.conditions: dict[str, Any] = {}
        self._clock = self._next_checkpoint = time.perf_counter()
        seed_globals(spec.seed)
        given = spec.source_policy
        self.files = RunFiles(
            folder, given.verified().parent if isinstance(given, RunFolder) else source
        )
        self.experiment = Experiment(
            spec, source_policy_of(spec, source), self._log, conditions.store, self.files
        )
        self._user = user if self.experiment.is_resumable else None
        self._at_start = self._unsaved_hashes()
        self._expected: dict[str, str] = {}
        self._has_next_checkpoint = False
        self.is_sound = True
        """False from the start of `resume` until the run is known to be the unbroken one."""

    def resume(self) -> None:
        self.is_sound, before = False, global_state()
        read_checkpoint(self._folder / CHECKPOINT, self)
        if not before.items() <= global_state().items():
            # Its episodes are restored by playing them again, which then goes another way.
            raise DamagedRunError("the environment draws on a global random generator")
        self._conditions.resume(self.conditions)
        self.progress.rewrite()
        set_global_state(self.generators)
        if self._user:
            rows, self._expected = json.loads((self._folder / HASHES).read_bytes())
        if not self._user or rows == self.progress.rows:
            self._check_resumed()
        sys.stderr.write(f"Resuming after {self.experiment.target_meter.steps} steps.\n")

    def run(self) -> list[str]:
        """Trains, writes the run's files, and returns their names."""
        self._clock = time.perf_counter()
        self.progress.rewrite()
        if self._spec.is_trained_apart and self._source:
            self._take_over(open_run(self._source))
        self.experiment.run()
        if not self.is_sound:
            self._check_resumed()
        self.progress.rewrite()
        write_json(self._folder / "result.json", result := self.experiment.result())
        self._tick()
        write_csv(self._folder / "curve.csv", self.experiment.curve.rows())
        names = ["result.json", "curve.csv", *(["progress.csv"] if self.progress.rows else [])]
        if isinstance(policy := self.experiment.policy(), Policy):
            (self._folder / POLICY).write_bytes(save(policy.to_arrays()))
            names.append(POLICY)
        if weights := dict(torch_weights(self.experiment.method)):
            (self._folder / WEIGHTS).write_bytes(save(weights))
            names.append(WEIGHTS)
        if POLICY in names and (self._spec.target.registered_by or self._spec.target.xml_file):
            # Exporting the policy must not need the user's code or meshes.
            fitted = Fitted.model_validate_json(result[FITTED]) if FITTED in result else None
            scored_on = self._spec.target.model_copy(update={"fitted": fitted})
            write_json(self._folder / INTERFACE, interface_of(scored_on))
            names.append(INTERFACE)
        models = filter(None, (self._spec.target.xml_file, self._spec.source.xml_file))
        for name, model in zip(MODEL_FILES, dict.fromkeys(models), strict=False):
            shutil.copyfile(model.verified(), self._folder / name)
            names.append(name)
        return names + self.files.names()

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
        if not self.is_sound:
            self._check_resumed()
        if self._has_next_checkpoint:
            self._commit_checkpoint()
        if now >= self._next_checkpoint and self.experiment.is_resumable:
            self.generators, self.conditions = global_state(), self._conditions.state()
            start = time.perf_counter()
            if self.files.remember():
                write_checkpoint(self._folder / NEXT_CHECKPOINT, self)
                self._has_next_checkpoint, self.files.contents = True, {}
                if self._unsaved_hashes() == self._at_start and not self._has_hidden_state():
                    self._commit_checkpoint()
            # Every two seconds, unless that would take over 1% of the time.
            self._next_checkpoint = now + max(2.0, 100 * (time.perf_counter() - start))

    def _has_hidden_state(self) -> bool:
        """Whether the run has state that no hash covers: a user's robot, or a native object."""
        has_own_robot = self._spec.source.registered_by or self._spec.target.registered_by
        return bool(self._user and (has_own_robot or self._user.has_native_objects))

    def _commit_checkpoint(self) -> None:
        if self._user:
            write_json(self._folder / HASHES, [self.progress.rows, self._hashes()])
        (self._folder / NEXT_CHECKPOINT).replace(self._folder / CHECKPOINT)
        self._has_next_checkpoint = False

    def _hashes(self) -> dict[str, str]:
        if not self._user:
            return {}
        results = [self.progress.checksum, self.experiment.curve.returns, global_state()]
        return self._user.hashes(self.experiment.method) | {"": digest(repr(results).encode())}

    def _unsaved_hashes(self) -> dict[str, str]:
        method = self.experiment.method
        return self._user.hashes(method, without=saved_names(method)) if self._user else {}

    def _check_resumed(self) -> None:
        differing = {name for name, _ in self._expected.items() ^ self._hashes().items()}
        if unsaved := sorted(differing - {"", *saved_names(self.experiment.method)}):
            names = ", ".join(f"`{name}`" for name in unsaved[:5])
            raise DamagedRunError(f"`saved` does not restore {names}")
        if incomplete := sorted(differing - {"", *Method.saved}):
            raise DamagedRunError(f"`saved` does not restore all of `{incomplete[0]}`")
        if differing:
            raise DamagedRunError("`saved` does not restore all that your code keeps")
        self.is_sound = True

    def _tick(self) -> float:
        before, self._clock = self._clock, time.perf_counter()
        self.seconds += self._clock - before
        return self._clock
