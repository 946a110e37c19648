"""The peak memory of a SAC job on Ant whose replay buffers are as full as they get.

python benchmarks/sac_memory.py

The buffers are filled with noise at the start. The job trains until its first checkpoint and is
killed. A second job resumes from that checkpoint, trains until its own, and is killed too.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

STUDY = """\
seeds: 1
transfer:
  learner: sac
  evaluation: {episodes: 1}
  tasks: [odrl-ant-gravity-0.5]
  methods:
    scratch: {target_steps: 1M}
    par: {target_steps: 100k}
"""
ROWS = {"scratch": [1_000_000], "par": [100_000, 1_000_000]}
"""Of the target's buffer, and then of the source's."""
ROW_BYTES = 4 * (2 * 105 + 8 + 2)


def listed_job(folder, method):
    from carryover.workflow.jobs.run import RunJob
    from carryover.workflow.plan import make_plan

    (run,) = (run for run in make_plan(folder / "study.yaml").runs if run.method == method)
    return RunJob(run, folder, folder / "results")


def job(folder, method, *fillings):
    from carryover.workflow.processes import start_process

    start_process()
    import numpy as np

    from carryover.learners.off_policy.learner import ReplayBuffer
    from carryover.learners.protocol import Batch
    from carryover.store.store import Store
    from carryover.transfer import training as transfer
    from carryover.workflow.jobs import run

    make, write, left = ReplayBuffer.__init__, transfer.write_checkpoint, list(fillings)

    def make_and_fill(self, capacity, seen, actions):
        make(self, capacity, seen, actions)
        rng, shapes = np.random.default_rng(0), ([seen], [actions], [], [seen], [])
        batch = Batch(*(rng.random((1000, *shape)) for shape in shapes))
        for _ in range(int(left.pop(0)) // 1000 if left else 0):
            self.add(batch)

    def write_and_die(path, root):
        write(path, root)
        os.kill(os.getpid(), signal.SIGKILL)

    ReplayBuffer.__init__, transfer.write_checkpoint = make_and_fill, write_and_die
    run.obtain(listed_job(Path(folder), method), Store.default(), lambda message: None)


def peak_megabytes(folder, *arguments):
    command = [sys.executable, __file__, *map(str, arguments)]
    variables = os.environ | {"CARRYOVER_STORE": str(folder / "store")}
    process = subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True)
    told = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == -signal.SIGKILL, told
    return round(usage.ru_maxrss * 1024 / 1e6), told


def measure(method):
    from carryover.workflow.memory import megabytes

    with tempfile.TemporaryDirectory() as scratch:
        folder, buffers = Path(scratch), sum(ROWS[method]) * ROW_BYTES
        (folder / "study.yaml").write_text(STUDY)
        run = listed_job(folder, method).run
        writing, _ = peak_megabytes(folder, folder, method, *ROWS[method])
        resuming, told = peak_megabytes(folder, folder, method)
        (checkpoint,) = folder.rglob("checkpoint")
        assert "Resuming" in told and checkpoint.stat().st_size > buffers, told
    peaks = {"writing_mb": writing, "resuming_mb": resuming, "asked_mb": megabytes(run.spec)}
    return {"method": method, "buffers_mb": round(buffers / 1e6)} | peaks


if __name__ == "__main__":
    if sys.argv[1:]:
        job(*sys.argv[1:])
    else:
        print(json.dumps([measure(method) for method in ROWS], indent=2))
