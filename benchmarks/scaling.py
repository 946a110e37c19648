"""Two cores beside one, and the memory of a long run beside a short one's.

python benchmarks/scaling.py
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STUDY = """
seeds: [1000, 1001]
transfer:
  target_steps: {steps}
  evaluation: {{points: 1, episodes: 1}}
  tasks: [fat-cheetah]
  methods: [scratch]
"""
CARRYOVER = str(Path(sys.executable).with_name("carryover"))


def in_new_folder(steps, *arguments):
    """Start a command, in a folder that holds nothing but the study."""
    folder = tempfile.TemporaryDirectory()
    Path(folder.name, "study.yaml").write_text(STUDY.format(steps=steps))
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return folder, subprocess.Popen([CARRYOVER, *arguments], cwd=folder.name, **quiet)


def seconds_to_train(cores):
    """From the command's start until its last run is finished."""
    start = time.time()
    folder, process = in_new_folder("200k", "run", "study.yaml", "--cores", str(cores))
    with folder:
        assert process.wait() == 0
        return max(p.stat().st_mtime for p in Path(folder.name).glob(".store/*/run.json")) - start


def peak_mb(steps):
    arguments = "train", "study.yaml", "--task", "fat-cheetah", "--method", "scratch"
    folder, process = in_new_folder(steps, *arguments)
    with folder:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return round(usage.ru_maxrss * 1024 / 1e6)


if __name__ == "__main__":
    one, two = seconds_to_train(1), seconds_to_train(2)
    result = {
        "seconds": {"one core": round(one, 1), "two cores": round(two, 1)},
        "speed_up": round(one / two, 2),
        "peak_mb": {steps: peak_mb(steps) for steps in ("20k", "300k")},
    }
    print(json.dumps(result, indent=2))
