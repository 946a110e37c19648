"""What `init --robot` works out from a model, so that its starter trains as it is written."""

import textwrap
from pathlib import Path

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.inputs.hardware import Hardware
from carryover.shifts import parts
from carryover.shifts.blueprint import compiled
from carryover.shifts.speed import add_rotors, speed_limits
from carryover.simulation.loading import has_actuators, load_spec
from carryover.simulation.models import quiet
from carryover.simulation.user_robot import rest_of

_LAG = 0.1
"""The seconds that a starter's servo takes to follow its target."""
_SAG = 0.05
"""The share of its range by which a starter's servo may yield to gravity and friction."""
_MOST_ACCELERATION = 1000
"""Above this, in rad/s², random torques throw a joint about too fast to learn from."""

_SERVOS = """\
    # The file has no actuators. So each action is the target position of a servo, within the
    # file's limits. These gains suit the links' inertia and weight: put your robot's own here.
    # For torques as actions, write {{"kind": "motor"}}.
    actuators = {{
        "kind": "servo",
{kp}
{kd}
    }}
"""


def robot_facts(path: Path) -> dict[str, str]:
    """The starter's text for the model at `path`. Names are quoted, so none can end a comment."""
    with quiet():
        model = compiled(spec := load_spec(path, Hardware()))
        settings = "" if has_actuators(path) else _servos(spec)
    low, high = model.actuator_ctrlrange.T
    if not (settings or (low < high).all()):
        settings = "    action_range = (-1, 1)  # the model states none: put your motors' here\n"
    if speeds := speed_limits(model):
        listed = ", ".join(f"{name!r}: {speed:g}" for name, speed in speeds.items())
        settings += _comment(f"The speed limits, which `actuators` can set anew: {listed}") + "\n"
    columns = model.jnt_qposadr[joints := _moved_joints(model)]
    rest, (low, high) = rest_of(model).qpos[columns], _ranges(model)[joints].T
    goal = rest + np.minimum((high - low) / 4, 0.5) * np.where(high - rest >= rest - low, 1, -1)
    positions = parts.entry_names(model, model.jnt_qposadr, model.nq)
    return {
        "positions": _comment(f"The columns of qpos: {', '.join(map(repr, positions))}"),
        "actions": _comment(f"The actions: {', '.join(map(repr, parts.motor_names(model)))}"),
        "settings": settings,
        "columns": _wrapped("    columns = [", [*map(str, columns)], "]"),
        "goal": _wrapped("    goal = [", [f"{each:.3g}" for each in goal], "]"),
    }


def _servos(spec: mujoco.MjSpec) -> str:
    """The `actuators` for a model that was given motors, or nothing if torques suit it."""
    model = compiled(spec)
    joints, efforts = model.actuator_trnid[: model.nu, 0], model.actuator_ctrlrange[:, 1]
    if model.nu <= 2 and (efforts * model.actuator_acc0[: model.nu]).max() < _MOST_ACCELERATION:
        return ""  # Such as a pendulum or a cart.
    dofs, spans = model.jnt_dofadr[joints], np.ptp(_ranges(model)[joints], axis=1)
    add_rotors(spec)
    inertias, weights = _greatest_loads(compiled(spec), joints)
    critically_damped = inertias * (2 / _LAG) ** 2
    upright = (weights + model.dof_frictionloss[dofs]) / (_SAG * spans)
    # A light link needs far less, but its real gearbox does not. This gain never reaches `effort`.
    unsaturated = efforts / (2 * spans)
    kp = np.max([critically_damped, upright, unsaturated], axis=0)
    names = parts.motor_names(model)
    lines = {
        key: _wrapped(
            f'        "{key}": {{',
            [f"{name!r}: {float(f'{gain:.2g}')}" for name, gain in zip(names, gains, strict=True)],
            "},",
        )
        for key, gains in (("kp", kp), ("kd", kp * _LAG))
    }
    return _SERVOS.format(**lines)


def _greatest_loads(model: mujoco.MjModel, joints: Array) -> Array:
    """The greatest inertia and torque of gravity at each of `joints`, over all their poses."""
    data, dofs, found = mujoco.MjData(model), model.jnt_dofadr[joints], []
    diagonal = model.M_rowadr + model.M_rownnz - 1
    low, high = _ranges(model)[joints].T
    for pose in np.random.default_rng(0).uniform(low, high, (100, len(joints))):
        data.qpos[model.jnt_qposadr[joints]] = pose
        mujoco.mj_forward(model, data)
        found.append([data.M[diagonal[dofs]], abs(data.qfrc_bias[dofs])])
    return np.asarray(np.max(found, axis=0))


def _moved_joints(model: mujoco.MjModel) -> Array:
    """The hinges and slides that motors drive, or else all of those, or else the first joint."""
    single = np.flatnonzero(model.jnt_type >= int(mujoco.mjtJoint.mjJNT_SLIDE))
    on_joint = model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT
    driven = np.intersect1d(single, model.actuator_trnid[on_joint, 0])
    return next(each for each in (driven, single, np.array([0])) if len(each))


def _ranges(model: mujoco.MjModel) -> Array:
    """Each joint's range, with ±π for one that has none, as its servo has."""
    return np.nan_to_num(parts.limits(model), neginf=-np.pi, posinf=np.pi)


def _comment(text: str) -> str:
    return textwrap.fill(text, 100, initial_indent="    # ", subsequent_indent="    # ")


def _wrapped(opening: str, items: list[str], closing: str) -> str:
    """Python source for a list or a dict, broken into lines between its items."""
    lines = [opening + items[0]]
    for item in items[1:]:
        if len(lines[-1]) + len(item) < 96:
            lines[-1] += f", {item}"
        else:
            lines[-1:] = [f"{lines[-1]},", " " * len(opening) + item]
    return "\n".join(lines) + closing
