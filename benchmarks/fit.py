"""`carryover fit` on robots that were edited as text: its error, CPU time, memory and intervals.

python benchmarks/fit.py errors > benchmarks/results/fit.json
OMP_NUM_THREADS=1 python benchmarks/fit.py intervals > benchmarks/results/fit-intervals.json
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import mujoco
import numpy as np
from edited_robots import ROBOTS, edited, logged, save, true_values

from carryover.fitting.folder import _summary
from carryover.fitting.identification import identify
from carryover.fitting.settings import FitSettings
from carryover.fitting.subject import subject_of
from carryover.shifts.settings import Robot
from carryover.simulation.models import quiet, stop_profiling

CHEETAH = "HalfCheetah-v5"
ALL = ("armature", "stiffness", "centre of mass", "longer shin")
LOW, HIGH = (0.002, 0.05), (0.02, 0.3)


def wind(data, row):
    data.xfrc_applied[1, 0] = 60 * np.sin(row / 5)


def pull(data, row):
    data.xfrc_applied[1, 0] = 40


CASES = {
    **{edit: {"edits": [edit]} for edit in ALL},
    "delay": {"delay": 2},
    "all five": {"edits": ALL, "delay": 2},
    "all five, low noise": {"edits": ALL, "delay": 2, "noise": LOW},
    "all five, low noise, ten times the rows": {
        "edits": ALL,
        "delay": 2,
        "noise": LOW,
        "rows": 20_000,
    },
    "all five, high noise": {"edits": ALL, "delay": 2, "noise": HIGH},
    "all five, noisy positions alone": {"edits": ALL, "delay": 2, "noise": (0.002, None)},
    "hopper": {"robot": "Hopper-v5", "edits": ["hopper"], "delay": 1},
    "hopper, low noise": {"robot": "Hopper-v5", "edits": ["hopper"], "delay": 1, "noise": LOW},
    "unchanged": {},
    "unchanged, low noise": {"noise": LOW},
    "gusts": {"force": wind},
    "gusts, low noise": {"force": wind, "noise": LOW},
    "steady pull, low noise": {"force": pull, "noise": LOW},
}


def fitted(robot=CHEETAH, edits=(), rows=2000, delay=0, noise=(0, 0), force=None, seed=0):
    """What the command printed, its use of the machine, the true model and the fitted one."""
    model = edited(robot, *edits)
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.csv")
        save(log, model, logged(robot, model, rows, seed, delay, force), noise, seed)
        command = [Path(sys.executable).with_name("carryover"), "fit", log, "--robot", robot]
        with subprocess.Popen(
            [*command, "--output", folder, "--json"], stdout=subprocess.PIPE
        ) as run:
            told, usage = json.load(run.stdout), os.wait4(run.pid, 0)[2]
        return told, usage, model, mujoco.MjModel.from_xml_path(f"{folder}/robot.xml")


def error_in_mujoco(robot, model, table):
    """Of one step from each row of a fresh log of the true robot, in the fit's own measure."""
    data, size, errors = mujoco.MjData(model), 1 + model.nq + model.nv, []
    pairs = np.flatnonzero(table[1:, 0] == table[:-1, 0])
    for row in pairs:
        data.qpos, data.qvel, data.ctrl = np.split(table[row, 1:], [model.nq, size - 1])
        mujoco.mj_step(model, data, nstep=ROBOTS[robot][1])
        errors.append([*data.qpos, *data.qvel] - table[row + 1, 1:size])
    scale = np.sqrt((np.diff(table[:, 1:size], axis=0)[pairs] ** 2).mean(axis=0))
    return np.sqrt(((errors / scale) ** 2).mean(axis=1)).mean()


def short(number):
    return float(f"{number:.3g}")


def errors(*names):
    for name in names or CASES:
        told, usage, true, model = fitted(**CASES[name])
        robot = CASES[name].get("robot", CHEETAH)
        yield {
            "case": name,
            **{key: short(value) for key, value in told["error"].items()},
            "rollout_error": {key: short(value) for key, value in told["rollout_error"].items()},
            "robot_xml_against_truth": short(
                error_in_mujoco(robot, model, logged(robot, true, 400, 99))
            ),
            **{key: told[key] for key in ("action_delay", "explained")},
            "changed": sum(each["changed"] for each in told["parameters"].values()),
            "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
            "megabytes": usage.ru_maxrss // 1024,
        }


def summary_of(path):
    """What the command would write in fit.json, with no new process and no figure."""
    stop_profiling()
    with quiet():
        return _summary(identify(subject_of(Robot(name=CHEETAH), [path], FitSettings())))


def intervals(first=0, count=20, rows=600):
    for seed in range(int(first), int(first) + int(count)):
        noise = (LOW, HIGH)[seed % 2]
        true = edited(CHEETAH, *ALL[:2])
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "log.csv")
            save(path, true, logged(CHEETAH, true, int(rows), seed, delay=1), noise, seed)
            told = summary_of(path)
        truth = true_values(true)
        covered = {
            name: bool(each["low"] - 1e-9 <= truth.get(name, each["source"]) <= each["high"] + 1e-9)
            for name, each in told["parameters"].items()
            if each["identified"]
        }
        moved = [
            n for n in covered if abs(truth.get(n, np.nan) - told["parameters"][n]["source"]) > 1e-6
        ]
        yield {
            "seed": seed,
            "noise": noise[0],
            "identified": len(covered),
            "covered": sum(covered.values()),
            "edited_and_identified": len(moved),
            "edited_and_covered": sum(covered[name] for name in moved),
            "explained": told["explained"],
        }


if __name__ == "__main__":
    results = []
    for result in {"errors": errors, "intervals": intervals}[sys.argv[1]](*sys.argv[2:]):
        print(json.dumps(result), file=sys.stderr)
        results.append(result)
    print(json.dumps(results, indent=2))
