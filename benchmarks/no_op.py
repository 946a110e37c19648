"""Time and memory of a study in which nothing is left to do, or only its title has changed.

    python benchmarks/no_op.py

One tiny run is really trained and then copied under every seed's key, since a no-op reads all
runs but trains none.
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

from carryover.store.folder import open_run, seal, write_json
from carryover.workflow.plan import WORKFLOW, make_plan

STUDY = """
seeds: {seeds}
transfer:
  target_steps: 4096
  evaluation: {{points: 2, episodes: 1}}
  tasks: [grippy-hopper]
  methods:
    scratch: {{ppo: {{clip: {{sweep: [0.1, 0.2, 0.3]}}}}}}
"""
CARRYOVER = str(Path(sys.executable).with_name("carryover"))
COMMANDS = {
    "carryover run": [CARRYOVER, "run", "study.yaml"],
    "snakemake": [
        *(sys.executable, "-m", "snakemake", "--snakefile", str(WORKFLOW / "Snakefile")),
        *("--configfile", "study.yaml"),
    ],
}


def timed(command):
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return {
        "seconds": round(time.perf_counter() - start, 1),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak_mb": round(usage.ru_maxrss * 1024 / 1e6),
    }


def fill(runs):
    Path("study.yaml").write_text(STUDY.format(seeds=runs // 3))
    plan = make_plan(Path("study.yaml"))
    first = plan.runs[0]
    timed([CARRYOVER, "train", "study.yaml", "--task", first.task, "--method", first.method])
    model = open_run(plan.folder(first))
    for run in plan.runs[1:]:
        folder = shutil.copytree(model.folder, plan.folder(run), dirs_exist_ok=True)
        write_json(folder / "spec.json", run.identity)
        seal(folder, run.key, model.checksums)
    timed(COMMANDS["carryover run"])


if __name__ == "__main__":
    rows = []
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for runs in (300, 3000):
            fill(runs)
            rows += [{"runs": runs, "command": n, **timed(c)} for n, c in COMMANDS.items()]
            Path("study.yaml").write_text(STUDY.format(seeds=runs // 3) + "title: Another\n")
            retitled = timed(COMMANDS["carryover run"])
            rows.append({"runs": runs, "command": "carryover run, new title", **retitled})
            print(rows[-3:], file=sys.stderr)
        print(json.dumps(rows, indent=2), flush=True)
