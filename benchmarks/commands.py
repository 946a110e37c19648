"""The CPU time of each command on small and large inputs, and the share of it that is physics.

python benchmarks/commands.py > benchmarks/results/commands.json

`quick` must have run. The commands work on a copy of it.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

ROOT = Path(__file__).parents[1]
CARRYOVER = Path(sys.executable).with_name("carryover")
# Python runs this as it starts, so it reaches a command's jobs too.
CLOCK = """
import os, sys, time, wrapt

def timed(step, _, arguments, options):
    start = time.thread_time()
    result = step(*arguments, **options)
    os.write(TIMES, b"%f\\n" % (time.thread_time() - start))
    return result

TIMES = os.open({file!r}, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
for module, name in (("mujoco", "mj_step"), ("mujoco.rollout", "Rollout.rollout")):
    wrapt.wrap_function_wrapper(module + "?", name, timed)
"""
TRAIN = "train quick.yaml --retrain --task"
COMMANDS = {
    "`init`": "init new",
    "`check quick`": "check quick.yaml",
    "`run quick`, with nothing to do": "run quick.yaml",
    "`run quick`, after a new title": "run quick.yaml",
    "`train`, `scratch` for 60k steps": f"{TRAIN} fat-cheetah --method scratch",
    "`train`, MatrixRL on 14 tasks": f"{TRAIN} bridges --method low-bias",
    "`evaluate`, 10 episodes": "evaluate {run}",
    "`evaluate`, 200 episodes": "evaluate {run} --episodes 200",
    "`export`": "export {run} --output policy.onnx",
    "`record`, 2,000 steps": "record {run} --steps 2000 --output log.csv",
    "`fit`, to that log": "fit log.csv --robot HalfCheetah-v5 --output fitted",
    "`compare`": "compare results/quick results/quick",
    "`verify`, one run": "verify quick.yaml --only fat-cheetah/scratch/seed0",
}


def timed(words, **variables):
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([CARRYOVER, *words], env=os.environ | variables, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime


def measured(is_clocked):
    """For each command: its wall and CPU seconds, or with the clock, its seconds of physics."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        study = Path(shutil.copy(ROOT / "params/quick.yaml", "."))
        shutil.copytree(ROOT / "results/quick/runs", "results/quick/runs")
        timed(["run", "quick.yaml"])
        (run,) = Path("results/quick/runs/fat-cheetah/warm-start").glob("seed0-*")
        times = Path(folder, ".physics")
        Path("sitecustomize.py").write_text(CLOCK.format(file=str(times)))
        for name, command in COMMANDS.items():
            if "title" in name:
                study.write_text(f"title: Another title\n{study.read_text()}")
            times.write_text("")
            variables = {"PYTHONPATH": folder} if is_clocked else {}
            seconds = timed(command.format(run=run).split(), **variables)
            yield sum(map(float, times.read_text().split())) if is_clocked else seconds


if __name__ == "__main__":
    plain, clocked = [*measured(False)], [*measured(True)]
    rows = [
        {"command": name, "seconds": round(wall, 1), "physics_share": round(physics / cpu, 2)}
        for name, (wall, cpu), physics in zip(COMMANDS, plain, clocked, strict=True)
    ]
    print(json.dumps(rows, indent=2))
