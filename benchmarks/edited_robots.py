"""Robots whose MJCF is edited as text, and their logs, made with plain MuJoCo."""

from pathlib import Path

import gymnasium
import mujoco
import numpy as np

ASSETS = Path(gymnasium.__file__).parent / "envs/mujoco/assets"
ROBOTS = {"HalfCheetah-v5": ("half_cheetah.xml", 5), "Hopper-v5": ("hopper.xml", 4)}
EDITS = {
    "armature": [('<joint armature=".1"', '<joint armature=".2"')],
    "stiffness": [('range="-.785 .785" stiffness="180"', 'range="-.785 .785" stiffness="110"')],
    "centre of mass": [
        ('inertiafromgeom="true"', 'inertiafromgeom="auto"'),
        (
            '<camera name="track"',
            '<inertial pos=".05 0 .06" mass="9.5" diaginertia=".03 1.35 1.35"/>'
            '<camera name="track"',
        ),
    ],
    "longer shin": [
        (
            'pos="-.14 0 -.07" rgba="0.9 0.6 0.6 1" size="0.046 .15"',
            'pos="-.182 0 -.091" size="0.046 .195"',
        ),
        ('name="bfoot" pos="-.28 0 -.14"', 'name="bfoot" pos="-.364 0 -.182"'),
    ],
    "hopper": [
        ('<joint armature="1" damping="1"', '<joint armature="1.5" damping="2"'),
        ('name="foot_joint"', 'name="foot_joint" stiffness="20" frictionloss="3"'),
    ],
}


def edited(robot, *edits):
    text = (ASSETS / ROBOTS[robot][0]).read_text()
    for old, new in (pair for edit in edits for pair in EDITS[edit]):
        assert old in text, old
        text = text.replace(old, new)
    return mujoco.MjModel.from_xml_string(text)


def logged(robot, model, rows, seed, delay=0, force=None):
    """Episodes of smooth random actions: (episode, state, action) for each row."""
    rng, data, table = np.random.default_rng(seed), mujoco.MjData(model), []
    length = 200 if "Cheetah" in robot else 60
    for row in range(rows):
        if row % length == 0:
            mujoco.mj_resetData(model, data)
            data.qvel = rng.normal(0, 0.1, model.nv)
            action, waiting = np.zeros(model.nu), [np.zeros(model.nu)] * delay
        action = (0.6 * action + rng.normal(0, 0.45, model.nu)).clip(-1, 1)
        table.append([row // length, *data.qpos, *data.qvel, *action])
        data.ctrl, *waiting = *waiting, action
        if force:
            force(data, row)
        mujoco.mj_step(model, data, nstep=ROBOTS[robot][1])
    return np.array(table)


def save(path, model, table, noise=(0, 0), seed=0):
    """`noise` is that of positions and of velocities. With None, velocities are left out."""
    sizes = {"qpos": model.nq, "qvel": model.nv, "action": model.nu}
    names = np.array(["episode", *(f"{name}_{i}" for name in sizes for i in range(sizes[name]))])
    deviations = np.repeat([0, noise[0], noise[1] or 0, 0], [1, *sizes.values()])
    table = table + deviations * np.random.default_rng([seed, 1]).normal(size=table.shape)
    kept = ~np.char.startswith(names, "qvel") | (noise[1] is not None)
    np.savetxt(path, table[:, kept], delimiter=",", header=",".join(names[kept]), comments="")


def true_values(model):
    """By the names in fit.json, for a robot whose floor contacts and gears are as they were."""
    values = {"gravity": model.opt.gravity[2]}
    for body in map(model.body, range(1, model.nbody)):
        values[f"mass.{body.name}"] = body.mass[0]
        values[f"gyration_radius.{body.name}"] = np.sqrt(body.inertia.max() / body.mass[0])
        values[f"length.{body.name}"] = 2 * model.geom_size[body.geomadr[0], 1]
        for axis, letter in enumerate("xyz"):
            values[f"centre_of_mass.{body.name}.{letter}"] = body.ipos[axis]
            values[f"position.{body.name}.{letter}"] = body.pos[axis]
    for joint in map(model.joint, range(model.njnt)):
        for name in ("damping", "armature", "stiffness", "friction_loss"):
            values[f"{name}.{joint.name}"] = getattr(joint, name.replace("_", ""))[0]
    return values
