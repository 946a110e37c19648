"""Fit the simulator to a task's logs, for its runs and for the study's results."""

import shutil
from pathlib import Path

from carryover.fitting.stored import FILES, StoredFit
from carryover.hashing import store_root
from carryover.inputs.files import own_files
from carryover.staleness.reads.current import CurrentInputs
from carryover.staleness.reads.recorder import Recorder
from carryover.store.folder import write_json
from carryover.study.index import read_index
from carryover.transfer.shared_fit import fitted_target, shared_fit, subject_in
from carryover.workflow.jobs.product import READS


def main(label: str, index_file: str, study_folder: str, out: str) -> None:
    part = read_index(Path(index_file)).study.transfer
    assert part
    task = part.tasks[label]
    recorder = Recorder(CurrentInputs(Path(study_folder)), [store_root(), *own_files(task)])
    with recorder.recording():
        subject = subject_in(task)
    folder = shared_fit(task, subject, store_root())
    if task.is_fitted:
        fitted_target(task.source_robot, StoredFit.read(folder))
    (place := Path(out, "fits", label)).mkdir(parents=True)
    for name in FILES:
        shutil.copyfile(folder / name, place / name)
    write_json(Path(out, READS), recorder.reads())
