"""A tiny study under random edits, reverts, kills, prunes, stray files and second studies.

`RANDOM_USE_SECONDS=3600 pytest tests/workflow/test_random_use.py -s` goes on for an hour.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import chdir
from functools import cache
from pathlib import Path
from unittest.mock import patch

import h5py
from hypothesis import HealthCheck, Phase, assume, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from carryover.staleness.decision import why_stale
from carryover.store.folder import open_run
from carryover.workflow.plan import make_plan

CARRYOVER = Path(sys.executable).with_name("carryover")
FILES = {
    "study.yaml": """\
seeds: {seeds}
transfer:
  source_steps: 32
  target_steps: 512
  ppo: {{environments: 2, rollout_steps: 16, epochs: 1, hidden: [4]}}
  evaluation: {{points: 1, episodes: 1}}
  tasks:
    moon: {{robot: Hopper-v5, shift: {{gravity: -{gravity}}}}}
  methods:
    mine{label}: {{kind: "lab:Mine"}}
""",
    "lab.py": """\
import functools, importlib, os, pathlib, subprocess, time
import carryover, h5py

@functools.cache
def bonus():
    pathlib.Path(f"demos/{{os.getpid()}}.log").touch()
    return sum((
        h5py.File("prior.h5")["bonus"][()],
        2 * int(os.environ["BONUS"]),
        4 * int(subprocess.check_output(["sh", "bonus.sh"])),
        8 * pathlib.Path("flag").exists(),
        16 * len([*pathlib.Path("demos").glob("*.npy")]),
    ))

class Mine(carryover.Method):
    saved = ()

    def reward(self, rollout):
        time.sleep(0.02)
        scale = importlib.import_module("helper").SCALE
        cost = {method} * float(pathlib.Path("data.txt").read_text())
        return scale * rollout.steps.rewards - cost + bonus() / 64
""",
    "helper.py": "SCALE = {helper}",
    "data.txt": "{data}",
    "bonus.sh": "cat bonus.txt",
    "bonus.txt": "{process}",
}
UNSEEN = ("native", "process", "variable", "flag", "demos")
FIRST = dict.fromkeys(("seeds", "gravity", "label", "method", "helper", "data", *UNSEEN), 1)
PLACES = [
    *(f"results/study/{name}" for name in ("", "tables", "figures", "latex", "logs", "runs")),
    *("results/study/runs/*/*", "results/study/runs/*/*/*", ".store", ".store/*", ".store/aside/*"),
]
# What Snakemake's jobs would do in a clean folder, without Snakemake or the store.
CLEAN = """
from pathlib import Path
from carryover.workflow.plan import make_plan
from carryover.verification.retraining import retrain
plan = make_plan(Path("study.yaml"))
retrain(plan.runs, plan.study_folder, Path("clean"))
from carryover.workflow.jobs.tables import write_tables
write_tables(plan.index, Path("clean"), Path("clean"))
"""
done = Counter()


def write_project(folder, values):
    for name, text in FILES.items():
        (folder / name).write_text(text.format(**values))
    with h5py.File(folder / "prior.h5", "w") as file:
        file["bonus"] = values["native"]
    (folder / "demos").mkdir(exist_ok=True)
    for name, path in (("flag", folder / "flag"), ("demos", folder / "demos/more.npy")):
        path.touch() if values[name] == 2 else path.unlink(missing_ok=True)


def variables(values):
    return os.environ | {"BONUS": str(values["variable"])}


def tables(folder):
    return {p.name: p.read_bytes() for p in folder.glob("*.csv") if not p.name.startswith("mine")}


@cache
def clean_tables(values):
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder), dict(values))
        subprocess.run(
            [sys.executable, "-c", CLEAN], cwd=folder, env=variables(dict(values)), check=True
        )
        return tables(Path(folder, "clean"))


actions = st.permutations(["edit", "edit", "revert", "stray", "prune", "kill", "second_study"])
ARGUMENTS = {
    "edit": st.sampled_from(sorted(FIRST)),
    "revert": st.integers(0, 9),
    "stray": st.sampled_from(PLACES),
    "prune": st.none(),
    "kill": st.tuples(st.sampled_from(["KILL", "TERM"]), st.integers(3, 80)),
    "second_study": st.sampled_from(["b/study.yaml", "other.yaml"]),
}


class Researcher(RuleBasedStateMachine):
    """A run takes ten seconds, so each step does several things before it."""

    @initialize(order=actions)
    def start(self, order):
        # Hypothesis begins with its simplest example, in which every step is the same.
        assume(order[0] != "edit")
        self.folder, self.history, self.strays = Path(tempfile.mkdtemp()), [FIRST], []
        write_project(self.folder, FIRST)
        self.call("train", "study.yaml", "--task", "moon", "--method", "mine1")

    def teardown(self):
        if hasattr(self, "folder"):
            shutil.rmtree(self.folder)

    def call(self, *arguments, status=0):
        ended = subprocess.run(
            [CARRYOVER, *arguments],
            cwd=self.folder,
            env=variables(self.history[-1]),
            capture_output=True,
        )
        assert ended.returncode == status, ended.stderr.decode()

    @rule(order=actions, data=st.data())
    def work_and_run(self, order, data):
        for name in order[:5]:
            getattr(self, name)(data.draw(ARGUMENTS[name], name))
        self.call("run", "study.yaml")
        done.update(["run", *order[:5]])
        self.each_input_counts_and_notes_do_not()
        expected = clean_tables(tuple(self.history[-1].items()))
        assert tables(self.folder / "results/study/tables") == expected
        assert [path for path in self.strays if path.read_text() != "mine"] == []

    def each_input_counts_and_notes_do_not(self):
        """A short test draws few edits, so each of these is tried without training."""
        (self.folder / "notes.md").write_text(str(done))
        now = self.history[-1]
        for name in (*UNSEEN, None):
            write_project(self.folder, values := now | ({name: 3 - now[name]} if name else {}))
            with chdir(self.folder), patch.dict(os.environ, variables(values)):
                plan = make_plan(Path("study.yaml"))
                run = plan.runs[-1]
                stored = (open_run(plan.folder(each)) for each in (run, run.source))
                assert bool(why_stale(run, *stored, plan.inputs())) == bool(name), name

    def edit(self, name):
        self.history.append(self.history[-1] | {name: 3 - self.history[-1][name]})
        write_project(self.folder, self.history[-1])

    def revert(self, to):
        self.history.append(self.history[to % len(self.history)])
        write_project(self.folder, self.history[-1])

    def stray(self, place):
        for folder in [path for path in self.folder.glob(place.rstrip("/")) if path.is_dir()][:2]:
            self.strays += [folder / "mine.csv", folder / ".DS_Store"]
        for path in self.strays:
            path.write_text("mine")

    def prune(self, _):
        self.call("prune", "--yes")

    def kill(self, how):
        name, tenths = how
        process = subprocess.Popen(
            [CARRYOVER, "run", "study.yaml"],
            cwd=self.folder,
            env=variables(self.history[-1]),
            start_new_session=True,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            process.wait(tenths / 10)
        except subprocess.TimeoutExpired:
            (os.killpg if name == "KILL" else os.kill)(process.pid, signal.Signals[f"SIG{name}"])
            process.wait()

    def second_study(self, name):
        (self.folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(self.folder / "study.yaml", self.folder / name)
        one = ("--task", "moon", "--method", f"mine{self.history[-1]['label']}", "--retrain")
        self.call("train", name, *one, status=2 if name.startswith("b/") else 0)


def test_tables_are_those_of_a_clean_folder_and_no_file_is_lost():
    end, number = time.monotonic() + int(os.environ.get("RANDOM_USE_SECONDS", 0)), 0
    while not number or time.monotonic() < end:
        options = settings(
            max_examples=1,
            stateful_step_count=8 if number else 2,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        run_state_machine_as_test(seed(number)(lambda: Researcher()), settings=options)
        number += 1
        sys.stdout.write(f"{dict(done)}\n")
    assert done["run"]
