"""Limits on the speed of joints, which MuJoCo lacks, built from parts that it has.

A limit is a pair of shorted DC motors. They take no input, and each brakes with `-strength * speed`
clamped to one side of `∓strength * limit`. So they cancel exactly until the joint passes its limit.
They are the model's last actuators, and an MJCF file that has them needs nothing of carryover.
"""

from collections.abc import Mapping

import mujoco
import numpy as np

from carryover.arrays import Array

PREFIX = "speed_limit."
_EXCESS = 0.05
"""The share by which a motor at full effort outruns its limit."""
_REACH = 1e6
"""A brake works up to this multiple of its limit. MJCF would round a wider range's end to 0."""


def add_speed_limits(spec: mujoco.MjSpec, speeds: Mapping[str, float], efforts: Array) -> None:
    """Limit the joints that `speeds` names. `efforts` has each joint's greatest torque, or 0."""
    model = spec.compile()
    for name, speed in speeds.items():
        joint = model.joint(name)
        stops_in_a_step = 1 / (model.dof_invweight0[joint.dofadr[0]] * model.opt.timestep)
        strength = max(efforts[joint.id] / (_EXCESS * speed), stops_in_a_step / 4)
        if strength > stops_in_a_step:
            # Only this integrator lets so strong a brake act together with contacts and stops.
            spec.option.integrator = mujoco.mjtIntegrator.mjINT_DISCRETE
        for side, ends in zip("+-", _ranges(strength * speed), strict=True):
            brake = spec.add_actuator(
                name=f"{PREFIX}{name}{side}", target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT
            )
            brake.set_to_dcmotor([1, 1], 1 / strength, ctrlspec=mujoco.mjtCtrlInput.mjINPUT_NONE)
            brake.gear, brake.damping, brake.armature = np.eye(6)[0], 0 * brake.damping, 0
            brake.ctrlrange, brake.ctrllimited = [0, 0], mujoco.mjtLimited.mjLIMITED_FALSE
            brake.forcerange, brake.forcelimited = ends, mujoco.mjtLimited.mjLIMITED_TRUE
            brake.inheritrange = brake.delay = brake.nsample = 0


def speed_limits(model: mujoco.MjModel) -> dict[str, float]:
    """The limit of each joint that has one, by name, in radians or metres per second."""
    return {
        joint: float(-model.actuator_forcerange[at, 1] * model.actuator_gainprm[at, 0])
        for joint, at in brakes(model).items()
    }


def brakes(model: mujoco.MjModel) -> dict[str, int]:
    """The first actuator of each limit's pair, by the joint's name."""
    names = (model.actuator(at).name for at in range(model.nactuator))
    return {
        name.removeprefix(PREFIX)[:-1]: at
        for at, name in enumerate(names)
        if name.startswith(PREFIX) and name.endswith("+")
    }


def set_speed_limit(model: mujoco.MjModel, brake: int, speed: float) -> None:
    """Move the limit whose first actuator is `brake`."""
    model.actuator_forcerange[brake : brake + 2] = _ranges(speed / model.actuator_gainprm[brake, 0])


def lift_exceeded(model: mujoco.MjModel, velocities: Array) -> None:
    """Raises each speed limit that the logged `velocities` exceed, so that it never acts.

    Makers often write a nominal limit. Three rows in a row are needed, as one may be noise.
    """
    speeds = abs(velocities)
    fastest = np.minimum.reduce([speeds[:-2], speeds[1:-1], speeds[2:]]).max(axis=0, initial=0)
    for name, limit in speed_limits(model).items():
        if (reached := fastest[model.joint(name).dofadr[0]]) > limit * (1 + 3 * _EXCESS):
            set_speed_limit(model, brakes(model)[name], min(100 * reached, 1000 * limit))


def _ranges(force: float) -> list[list[float]]:
    return [[-_REACH * force, -force], [force, _REACH * force]]
