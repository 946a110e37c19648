"""`carryover fit` on logs of real robots, beside least squares and MuJoCo's own `mujoco.sysid`.

pip install "mujoco[sysid]"
OMP_NUM_THREADS=1 python benchmarks/real_robots.py FOLDER > benchmarks/results/real-robots.json

FOLDER has a folder for each robot, with source.xml, and logs at 200 Hz in train/ and heldout/.
baseline/ holds the robot.xml and fit.json of a plain fit by `scipy.optimize.least_squares`, or
for the arm its authors' values. Names after FOLDER choose some of the robots.
docs/fit.md says where the data come from. Scoring uses plain MuJoCo.
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mujoco
import numpy as np
import pandas as pd
from mujoco import rollout, sysid
from scipy.signal import savgol_filter

PERIOD, WINDOW = 0.005, 100


def motion(path):
    table = pd.read_csv(path)
    positions, actions = (table.filter(like=group).to_numpy() for group in ("qpos", "action"))
    return positions, savgol_filter(positions, 11, 2, deriv=1, delta=PERIOD, axis=0), actions


def error(model, delay, log, length):
    """RMS over rollouts of `length` rows that start every 50 rows. With no model, never moving."""
    positions, velocities, actions = log
    firsts = np.arange(10, len(positions) - length - 1, 50)
    rows, predicted = firsts[:, None] + np.arange(length), positions[firsts, None]
    if model:
        frames = round(PERIOD / model.opt.timestep)
        starts = np.column_stack([0 * firsts, positions[firsts], velocities[firsts]])
        controls = actions[(rows - round(delay)).clip(0)].repeat(frames, axis=1)
        paths, _ = rollout.rollout(model, mujoco.MjData(model), starts, controls)
        predicted = paths[:, frames - 1 :: frames, 1 : 1 + model.nq]
    return float(f"{np.sqrt(np.mean((predicted - positions[rows + 1]) ** 2)):.3g}")


def stored(folder):
    told = json.loads((folder / "fit.json").read_text())
    return mujoco.MjModel.from_xml_path(str(folder / "robot.xml")), told["action_delay"], told


def with_carryover(robot):
    with tempfile.TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("carryover"), "fit", "--output", folder]
        command += [*sorted(robot.glob("train/*.csv")), "--xml-file", robot / "source.xml"]
        with subprocess.Popen(command, stdout=sys.stderr) as run:
            usage = os.wait4(run.pid, 0)[2]
        return *stored(Path(folder)), usage.ru_utime + usage.ru_stime


def parameters(model):
    """Those of the least-squares fit. A quadruped's legs share theirs."""
    has_servos, found = model.actuator_biastype.any(), sysid.ParameterDict()
    for first in range(min(model.njnt, 3)):
        joints = range(first, model.njnt, 3)
        joint, body = model.joint(first), model.body(model.jnt_bodyid[first])
        values = {name: getattr(joint, name)[0] for name in ("damping", "frictionloss")}
        if has_servos:
            values |= {"armature": joint.armature[0], "kp": model.actuator_gainprm[first, 0]}
        else:
            values |= {"inertia": body.inertia.min(), "centre": body.ipos[2], "mass": body.mass[0]}
        for name, value in values.items():
            value = value or 0.01
            low, high = sorted((value / 100, value * (30 if name == "frictionloss" else 5)))
            found.add(
                sysid.Parameter(f"{name}{first}", value, low, high, modifier=setter(name, joints))
            )
    return found


def drives(model):
    """Those of the arm's baseline. Its file has none, so their bounds are wide."""
    found = sysid.ParameterDict()
    for joint in range(model.njnt):
        for name, most in {"armature": 2, "damping": 20, "frictionloss": 20}.items():
            modifier = setter(name, [joint])
            found.add(sysid.Parameter(f"{name}{joint}", most / 20, 1e-4, most, modifier=modifier))
    return found


def setter(name, joints):
    def modify(spec, parameter):
        value = parameter.value[0]
        for joint, motor in ((spec.joints[j], spec.actuators[j]) for j in joints):
            if name == "kp":
                motor.gainprm[0], motor.biasprm[1] = value, -value
            elif name == "damping":
                joint.damping[0] = value
            elif name == "centre":
                joint.parent.ipos[2] = value
            elif name == "inertia":
                joint.parent.inertia = [value] * 3
            else:
                setattr(joint.parent if name == "mass" else joint, name, value)

    return modify


def with_sysid(robot):
    """On rollouts of 0.5 s, from the starts that the score uses."""
    began, spec = time.process_time(), mujoco.MjSpec.from_file(str(robot / "source.xml"))
    for sensor in list(spec.sensors):
        spec.delete(sensor)
    model, starts, controls, readings = spec.compile(), [], [], []
    frames = round(PERIOD / model.opt.timestep)
    names = [f"{model.joint(j).name}_qpos" for j in range(model.njnt)]
    times = np.arange(WINDOW * frames + 1) * model.opt.timestep
    for positions, velocities, actions in map(motion, sorted(robot.glob("train/*.csv"))):
        for at in range(10, len(positions) - WINDOW - 1, WINDOW):
            starts.append(
                sysid.create_initial_state(model, positions[at], velocities[at], np.zeros(0))
            )
            held = actions[at : at + WINDOW + 1].repeat(frames, axis=0)[: len(times)]
            controls.append(sysid.TimeSeries(times, held))
            seen = positions[at + 1 : at + WINDOW + 1]
            readings.append(sysid.TimeSeries.from_names(times[frames::frames], seen, model, names))
    labels = list(map(str, range(len(starts))))
    sequences = sysid.ModelSequences("robot", spec, labels, starts, controls, readings, True)
    observed = [(name, sysid.SignalType.MjStateQPos) for name in names]
    residual = sysid.build_residual_fn(
        models_sequences=[sequences], n_threads=1, enabled_observations=observed
    )
    chosen = drives(model) if robot.name == "staubli-tx40" else parameters(model)
    with contextlib.redirect_stdout(sys.stderr):
        found, _ = sysid.optimize(chosen, residual, verbose=False, max_iters=30)
    return sysid.apply_param_modifiers(found, spec), time.process_time() - began


def measured(robot):
    ours, delay, told, seconds = with_carryover(robot)
    theirs, their_seconds = with_sysid(robot)
    models = {
        "hold": (None, 0),
        "source": (mujoco.MjModel.from_xml_path(str(robot / "source.xml")), 0),
        "baseline": stored(robot / "baseline")[:2],
        "sysid": (theirs, 0),
        "carryover": (ours, delay),
    }
    for path in sorted(robot.glob("heldout/*.csv")):
        log = motion(path)
        yield {
            "robot": robot.name,
            "log": path.stem,
            **{name: [error(*each, log, n) for n in (100, 400)] for name, each in models.items()},
            "cpu_seconds": round(seconds),
            "sysid_cpu_seconds": round(their_seconds),
            "explained": told["explained"],
            "gravity": float(ours.opt.gravity[2]),
            "gears": [float(f"{f(ours.actuator_gear[:, 0]):.3g}") for f in (min, max)],
            "tendons": [ours.tendon(i).name for i in range(ours.ntendon)],
        }


if __name__ == "__main__":
    robots = sorted(path.parent for path in Path(sys.argv[1]).glob("*/source.xml"))
    robots = [robot for robot in robots if robot.name in sys.argv[2:] or not sys.argv[2:]]
    print(json.dumps([row for robot in robots for row in measured(robot)], indent=2))
