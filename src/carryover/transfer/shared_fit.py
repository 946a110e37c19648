"""The one fit of a task's logs, which its runs share through the store."""

from pathlib import Path

import mujoco
import numpy as np

from carryover.errors import InputError
from carryover.fitting.settings import FitSettings
from carryover.fitting.stored import FILES, SUMMARY, StoredFit
from carryover.fitting.subject import Subject, subject_of
from carryover.hashing import digest, file_digest, json_digest
from carryover.inputs.fingerprints import project_code
from carryover.saving import write_whole
from carryover.shifts.physics import Physics
from carryover.shifts.settings import Robot
from carryover.simulation.simulator import make_engine
from carryover.store.locks import acquire
from carryover.store.provenance import libraries
from carryover.study.transfer import Task, TransferRun


def subject_in(spec: TransferRun | Task) -> Subject:
    paths = [file.verified() for file in spec.logs]
    return subject_of(spec.source_robot, paths, spec.fit or FitSettings())


def shared_fit(spec: TransferRun | Task, subject: Subject, store: Path) -> Path:
    """Returns the folder of the fit of a task's logs. The first run to ask for it makes it."""
    model = np.empty(mujoco.mj_sizeModel(subject.model), np.uint8)
    mujoco.mj_saveModel(subject.model, None, model)
    inputs = spec.model_dump(mode="json", include={"logs", "fit"}), subject.period
    code = project_code("carryover.fitting.folder"), libraries("transfer")
    folder = store / "fits" / json_digest([digest(model.tobytes()), inputs, code])
    with acquire(store / "locks" / folder.name, lambda: None):
        if not _is_whole(folder):
            from carryover.fitting.folder import fit_files  # It loads SciPy, which few runs need.

            folder.mkdir(parents=True, exist_ok=True)
            write_whole({folder / name: data for name, data in fit_files(subject).items()})
    return folder


def fitted_target(robot: Robot, fit: StoredFit) -> Robot:
    if not fit.summary["explained"]:
        from carryover.fitting.folder import why_unexplained

        raise InputError(
            f"no parameters explain the logs: {why_unexplained(fit.summary)}. So returns in the "
            "fitted simulator would not be your robot's. See where it fails with `carryover fit`, "
            "and correct the model or the logs, or give the task a `shift` or `target`"
        )
    engine = make_engine(robot, 1)
    fitted = fit.for_simulator(Physics(engine.model), engine.period)
    return robot.model_copy(update={"fitted": fitted})


def _is_whole(folder: Path) -> bool:
    try:
        listed = StoredFit.read(folder).summary["files"]
        return all(file_digest(folder / name) == listed[name] for name in FILES if name != SUMMARY)
    except (InputError, OSError):
        return False
