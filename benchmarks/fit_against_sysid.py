"""`carryover fit` beside MuJoCo's own `mujoco.sysid`, on one log with and without noise.

pip install "mujoco[sysid]"
OMP_NUM_THREADS=1 python benchmarks/fit_against_sysid.py > benchmarks/results/fit-sysid.json

sysid needs a list of parameters, and gets one that holds the true changes: the armature, stiffness
and damping of each leg joint. It gets 100 rows in stretches of four steps, for about the same time.
"""

import contextlib
import json
import sys
import time

import mujoco
import numpy as np
from edited_robots import ASSETS, edited, logged
from fit import ALL, CHEETAH, LOW, error_in_mujoco, fitted, short
from mujoco import sysid

from carryover.simulation.models import quiet, stop_profiling

ROWS, STRETCH, FRAMES = 100, 4, 5


def setter(joint, field):
    def modify(spec, parameter):
        if field == "armature":
            spec.joint(joint).armature = parameter.value[0]
        else:
            getattr(spec.joint(joint), field)[0] = parameter.value[0]

    return modify


def with_sysid(table):
    spec = mujoco.MjSpec.from_file(str(ASSETS / "half_cheetah.xml"))
    # It compiles the model for each guess, and textures would make that slow.
    for material in spec.materials:
        material.textures = [""] * len(material.textures)
    for texture in spec.textures:
        spec.delete(texture)
    model, parameters = spec.compile(), sysid.ParameterDict()
    for joint in map(model.joint, range(3, model.njnt)):
        for field in ("armature", "stiffness", "damping"):
            value, modifier = getattr(joint, field)[0], setter(joint.name, field)
            bounds = {"min_value": value / 5, "max_value": value * 5}
            parameters.add(
                sysid.Parameter(f"{field}.{joint.name}", value, **bounds, modifier=modifier)
            )
    names = [
        f"{model.joint(j).name}_{kind}" for kind in ("qpos", "qvel") for j in range(model.njnt)
    ]
    starts, controls, readings = [], [], []
    for rows in table[:ROWS].reshape(-1, STRETCH + 1, table.shape[1]):
        states, actions = rows[:, 1:19], rows[:, 19:]
        times = np.arange(STRETCH * FRAMES + 1) * model.opt.timestep
        starts.append(sysid.create_initial_state(model, states[0, :9], states[0, 9:], np.zeros(0)))
        controls.append(sysid.TimeSeries(times, actions.repeat(FRAMES, axis=0)[: len(times)]))
        readings.append(
            sysid.TimeSeries.from_names(times[FRAMES::FRAMES], states[1:], model, names)
        )
    labels = list(map(str, range(len(starts))))
    sequences = sysid.ModelSequences("cheetah", spec, labels, starts, controls, readings, True)
    observed = [(name, getattr(sysid.SignalType, f"MjStateQ{name[-3:].title()}")) for name in names]
    residual = sysid.build_residual_fn(
        models_sequences=[sequences], n_threads=1, enabled_observations=observed
    )
    found, _ = sysid.optimize(parameters, residual, verbose=False, max_iters=20)
    return sysid.apply_param_modifiers(found, spec)


def compared(noise):
    _, usage, true, ours = fitted(edits=ALL[:2], noise=noise)
    table, fresh = logged(CHEETAH, true, 2000, 0), logged(CHEETAH, true, 400, 99)
    deviations = np.repeat([0, *noise, 0], [1, 9, 9, 6])
    table += deviations * np.random.default_rng([0, 1]).normal(size=table.shape)
    start = time.process_time()
    with quiet(), contextlib.redirect_stdout(sys.stderr):
        theirs = with_sysid(table)
    seconds = {"sysid": time.process_time() - start, "carryover": usage.ru_utime + usage.ru_stime}
    models = {"source": edited(CHEETAH), "sysid": theirs, "carryover": ours}
    for name, model in models.items():
        error = short(error_in_mujoco(CHEETAH, model, fresh))
        yield {
            "noise": noise[0],
            "model": name,
            "error": error,
            "cpu_seconds": round(seconds.get(name, 0), 1),
        }


if __name__ == "__main__":
    stop_profiling()
    print(json.dumps([row for noise in ((0, 0), LOW) for row in compared(noise)], indent=2))
