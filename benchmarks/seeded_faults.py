"""Do the ledger's tiny runs notice one-line faults? Each is put into a copy of the source.

python benchmarks/seeded_faults.py
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from carryover.inputs.fingerprints import PACKAGE
from carryover.staleness.revisions import read_ledger

FAULTS = [
    ("kernels/ppo.py", "0.0 if terminated[at]", "0.0 if ended[at]", "shifts"),
    ("kernels/ppo.py", "ratio) > clip", "ratio) > 2 * clip", "methods"),
    ("kernels/running.py", "0.0 if ended[time, robot] else ", "", "shifts"),
    ("learners/adam.py", "if norm > max_norm", "if norm > 2 * max_norm", "shifts"),
    ("methods/atl.py", "agreement - NEUTRAL_AGREEMENT", "agreement", "methods"),
    ("methods/jump_start.py", "ages < self.guide_steps", "ages > self.guide_steps", "methods"),
    ("methods/kickstarting.py", "(2 * teacher_log_std).exp()", "teacher_log_std.exp()", "methods"),
    ("methods/calibrate.py", "self.fitted.match(self.in_source.robots)", "pass", "calibration"),
    ("shifts/applying.py", "model.body_inertia[where] *= factor", "pass", "shifts"),
    ("shifts/softness.py", "squared * (1 + squared)", "squared", "shifts"),
]
TINY_STUDIES = Path(__file__).parents[1] / "tests/tiny_studies"
TINY_RUNS = (
    "import json; from carryover.verification.ledger import *; print(json.dumps(tiny_runs()))"
)


def changed_runs(file, right, wrong, study):
    """Only the tiny study that should notice is run, to save time. None if a run fails."""
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(PACKAGE, Path(folder, "src/carryover"))
        studies = shutil.copytree(TINY_STUDIES, Path(folder, "tests/tiny_studies"))
        text = (copy / file).read_text()
        assert right in text, f"{file} no longer has {right!r}"
        (copy / file).write_text(text.replace(right, wrong, 1))
        for other in studies.glob("*.yaml"):
            if other.stem != study:
                other.unlink()
        command, variables = (
            [sys.executable, "-c", TINY_RUNS],
            os.environ | {"PYTHONPATH": str(copy.parent)},
        )
        done = subprocess.run(command, env=variables, stdout=subprocess.PIPE)
    if done.returncode:
        return None
    runs, known = json.loads(done.stdout), read_ledger()["runs"]
    return sum(run["digest"] != known[name]["digest"] for name, run in runs.items())


if __name__ == "__main__":
    from carryover.determinism.numerics import pin_numerics

    pin_numerics()
    counts = []
    for fault in FAULTS:
        counts.append(changed_runs(*fault))
        effect = "stops a run" if counts[-1] is None else f"changes {counts[-1]} digests"
        print(f"{fault[0]}: {fault[2]!r} {effect}", flush=True)
    sys.exit(0 in counts)
