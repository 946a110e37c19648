"""Limits on the speed of joints, which MuJoCo lacks, built from parts that it has.

A limit is a pair of shorted DC motors. They take no input, and each brakes with `-strength * speed`
clamped to one side of `∓strength * limit`. So they cancel exactly until the joint passes its limit.
They are the model's last actuators, and an MJCF file that has them needs nothing of carryover.
"""

from collections.abc import Mapping

import mujoco
import numpy as np
from mujoco.rollout import Rollout

from carryover.arrays import Array

PREFIX = "speed_limit."
_EXCESS = 0.05
"""The share by which a motor at full effort outruns its limit."""
_REACH = 1e6
"""A brake works up to this multiple of its limit. MJCF would round a wider range's end to 0."""
_STEPS_TO_LIMIT = 4
"""The fewest timesteps in which a motor at full effort may bring its joint to its limit."""
_BROKEN = 1.5
"""A limit does not hold if its joint reaches this multiple of it, even for one timestep."""
_MARGIN = 1.5
"""A lifted limit is this multiple of the speed that a log keeps up."""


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


def add_rotors(spec: mujoco.MjSpec) -> dict[str, float]:
    """Adds armature so that the speed limits hold. Returns the amount added, by joint.

    A brake acts one timestep after its joint passes the limit. In that time a light link with no
    rotor inertia can reach many times the limit. Each joint gets the least that prevents this.
    """
    model, added = spec.compile(), {}
    if not (speeds := speed_limits(model)):
        return {}
    # The actuators are a URDF's: a motor or a servo for each action, and then the brakes.
    torques, (low, high) = np.zeros(model.njnt), model.actuator_ctrlrange.T
    pull = np.where(model.actuator_biastype[: model.nu], high - low, np.maximum(-low, high))
    most = np.where(model.actuator_forcelimited, model.actuator_forcerange[:, 1], np.inf)
    asked = pull * model.actuator_gainprm[: model.nu, 0]
    torques[model.actuator_trnid[: model.nu, 0]] = np.minimum(asked, most[: model.nu])
    inertias = _least_inertias(model)
    for name, speed in speeds.items():
        joint = model.joint(name)
        needed = torques[joint.id] * _STEPS_TO_LIMIT * model.opt.timestep / speed
        if needed > 1.01 * (inertia := inertias[joint.dofadr[0]]):
            added[name] = float(f"{needed - inertia:.2g}")
            spec.joint(name).armature += added[name]
    for brake in spec.actuators[model.nu :]:
        spec.delete(brake)
    add_speed_limits(spec, speeds, torques)
    return added


def _least_inertias(model: mujoco.MjModel) -> Array:
    """Returns each dof's least effective inertia, over the default pose and random poses."""
    data, rng = mujoco.MjData(model), np.random.default_rng(0)
    single = model.jnt_type >= int(mujoco.mjtJoint.mjJNT_SLIDE)
    ranges = np.where(model.jnt_limited[:, None], model.jnt_range, [-np.pi, np.pi])[single]
    inverse, greatest = np.empty((model.nv, model.nv)), np.zeros(model.nv)
    for _ in range(50):
        mujoco.mj_fwdPosition(model, data)
        mujoco.mj_solveM(model, data, inverse, np.eye(model.nv))
        greatest = np.maximum(greatest, inverse.diagonal())
        data.qpos[model.jnt_qposadr[single]] = rng.uniform(*ranges.T)
    return 1 / greatest


def broken_limits(model: mujoco.MjModel) -> dict[str, float]:
    """Returns the top speed of each joint that breaks its speed limit under random controls."""
    if not (limits := speed_limits(model)):
        return {}
    data, full = mujoco.MjData(model), mujoco.mjtState.mjSTATE_FULLPHYSICS
    mujoco.mj_resetDataKeyframe(model, data, 0)
    mujoco.mj_getState(model, data, start := np.empty(mujoco.mj_stateSize(model, full)), full)
    low, high = model.actuator_ctrlrange.T
    controls = np.random.default_rng(0).uniform(low, high, (200, model.nu))
    path, _ = Rollout(nthread=0).rollout(model, data, start, controls.repeat(8, axis=0))
    fastest = abs(path[0, :, 1 + model.nq :]).max(axis=0)
    reached = {name: float(fastest[model.joint(name).dofadr[0]]) for name in limits}
    return {name: speed for name, speed in reached.items() if speed > _BROKEN * limits[name]}


def speed_limits(model: mujoco.MjModel) -> dict[str, float]:
    """The limit of each joint that has one, by name, in radians or metres per second."""
    return {
        joint: float(-model.actuator_forcerange[at, 1] * model.actuator_gainprm[at, 0])
        for joint, at in brakes(model).items()
    }


def brakes(model: mujoco.MjModel) -> dict[str, int]:
    """Returns, by joint name, the first of the two actuators that enforce its speed limit."""
    names = (model.actuator(at).name for at in range(model.nactuator))
    return {
        name.removeprefix(PREFIX)[:-1]: at
        for at, name in enumerate(names)
        if name.startswith(PREFIX) and name.endswith("+")
    }


def set_speed_limit(model: mujoco.MjModel, brake: int, speed: float) -> None:
    """Move the limit whose first actuator is `brake`."""
    model.actuator_forcerange[brake : brake + 2] = _ranges(speed / model.actuator_gainprm[brake, 0])


def lift_exceeded(model: mujoco.MjModel, velocities: Array) -> list[str]:
    """Raises each speed limit that the logged `velocities` exceed. Returns a warning for each.

    Makers often write a nominal limit. Three rows in a row are needed, as one may be noise.
    """
    speeds, warnings = abs(velocities), []
    fastest = np.minimum.reduce([speeds[:-2], speeds[1:-1], speeds[2:]]).max(axis=0, initial=0)
    for name, limit in speed_limits(model).items():
        if (reached := fastest[model.joint(name).dofadr[0]]) > limit * (1 + 3 * _EXCESS):
            lifted = min(_MARGIN * reached, 1000 * limit)
            set_speed_limit(model, brakes(model)[name], lifted)
            warnings.append(
                f"the log moves {name!r} at {reached:.3g}, above its speed limit of {limit:.3g}. "
                f"So the fit lifts that limit to {lifted:.3g}, and a policy that is trained in the "
                "fit may move as fast. If the limit is right, check the log's units and clock."
            )
    return warnings


def _ranges(force: float) -> list[list[float]]:
    return [[-_REACH * force, -force], [force, _REACH * force]]
