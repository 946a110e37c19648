"""The fit with a prior from eight earlier robots, beside the plain fit, by the length of the log.

OMP_NUM_THREADS=1 python benchmarks/prior.py > benchmarks/results/prior.json

The family is a three-joint arm whose masses, dampers, springs and gears differ along two hidden
directions. Plain MuJoCo makes the logs, with noisy sensors. Errors are on a new log with no noise.
It also draws docs/prior.png.
"""

import json
import sys
import tempfile
from pathlib import Path

import mujoco
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from carryover.fitting.folder import fit_files
from carryover.fitting.settings import FitSettings
from carryover.fitting.subject import subject_of

ARM = """<mujoco><option timestep="0.01" integrator="implicitfast"/>
<default><joint axis="0 1 0" armature="0.02" damping="0.3" stiffness="1"/><motor ctrlrange="-1 1"/>
<geom type="capsule" fromto="0 0 0 0 0 -0.25" size="0.03" contype="0"/></default><worldbody>
<body name="a"><joint name="a"/><geom/><body name="b" pos="0 0 -0.25"><joint name="b"/><geom/>
<body name="c" pos="0 0 -0.25"><joint name="c"/><geom/></body></body></body></worldbody><actuator>
<motor joint="a" gear="5"/><motor joint="b" gear="3"/><motor joint="c" gear="1.5"/></actuator>
</mujoco>"""
ROWS, EARLIER, NEW = (31, 62, 125, 250, 500, 1000, 2000), 8, 4
NOISE = np.repeat([0.02, 0.3], 3)


def arm(changes):
    model = mujoco.MjModel.from_xml_string(ARM)
    mass, damping, stiffness, gear = np.exp(changes).reshape(4, 3)
    model.body_mass[1:] *= mass
    model.body_inertia[1:] *= mass[:, None]
    model.dof_damping[:] *= damping
    model.jnt_stiffness[:] *= stiffness
    model.actuator_gear[:, 0] *= gear
    return model


def save_log(path, model, rows, rng, noise):
    data, action, table = mujoco.MjData(model), np.zeros(3), []
    for _ in range(rows):
        data.ctrl = action = (0.8 * action + rng.normal(0, 0.35, 3)).clip(-1, 1)
        table.append([*data.qpos, *data.qvel] + noise * rng.normal(size=6))
        table[-1] = [*table[-1], *action]
        mujoco.mj_step(model, data, nstep=2)
    qpos, qvel, actions = np.split(np.array(table), 3, axis=1)
    np.savez(path, qpos=qpos, qvel=qvel, action=actions)


def fit(folder, model, rows, seed, **settings):
    save_log(folder / "log.npz", model, rows, np.random.default_rng(seed), NOISE)
    settings = FitSettings.model_validate({"period": 0.02, **settings})
    return fit_files(subject_of(folder / "arm.xml", [folder / "log.npz"], settings))


def errors(folder, seed):
    rng = np.random.default_rng(seed)
    (folder / "arm.xml").write_text(ARM)
    mean, *directions = rng.normal(0, 0.2, (3, 12))
    prior = [str(folder / str(number)) for number in range(EARLIER)]
    for number, place in enumerate(map(Path, prior)):
        place.mkdir()
        model = arm(mean + rng.normal(size=2) @ directions)
        for name, content in fit(folder, model, 2000, [seed, number]).items():
            (place / name).write_bytes(content)
    for number in range(2 * NEW):
        is_inside = number < NEW
        model = arm(
            mean + rng.normal(size=2) @ directions if is_inside else rng.normal(0, 0.35, 12)
        )
        save_log(test := folder / "test.npz", model, 1000, rng, 0)
        for rows in ROWS if is_inside else ROWS[-1:]:
            row = {"robot": number, "inside": is_inside, "rows": rows}
            for name, earlier in (("plain", []), ("prior", prior)):
                files = fit(folder, model, rows, [seed, 99, number], test=str(test), prior=earlier)
                row[name] = float(f"{json.loads(files['fit.json'])['rollout_error']['fitted']:.3g}")
            print(row, file=sys.stderr)
            yield row


def draw(rows, path):
    table, figure = (
        pd.DataFrame(rows).query("inside"),
        Figure(figsize=(5, 3.2), layout="constrained"),
    )
    axes = figure.add_subplot(xscale="log", yscale="log", xlabel="Rows in the new robot's log")
    for name, label, colour in (
        ("plain", "plain fit", "#D55E00"),
        ("prior", "learned prior", "#0072B2"),
    ):
        each = table.pivot(index="rows", columns="robot", values=name)
        axes.plot(each, color=colour, linewidth=0.5, alpha=0.5)
        axes.plot(np.exp(np.log(each).mean(axis=1)), "o-", color=colour, label=label)
    axes.set_ylabel("RMS error of 0.5 s rollouts (rad)")
    axes.set_xticks(ROWS, map(str, ROWS))
    axes.xaxis.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110, metadata={"Software": None})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        found = list(errors(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 0))
    draw(found, Path(__file__).parents[1] / "docs/prior.png")
    print(json.dumps(found, indent=2))
