"""A URDF or MJCF file as its makers ship it, made into a model that can be driven."""

import math
import re
import warnings
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError, unknown
from carryover.inputs.hardware import Actuators, Hardware
from carryover.inputs.mjcf import model_files
from carryover.shifts import parts
from carryover.shifts.blueprint import read_spec
from carryover.shifts.motors import gears
from carryover.shifts.speed import add_speed_limits, speed_limits
from carryover.simulation.urdf import read_urdf

_TRUE, _FALSE = mujoco.mjtLimited.mjLIMITED_TRUE, mujoco.mjtLimited.mjLIMITED_FALSE
_IMPLICIT = mujoco.mjtIntegrator.mjINT_IMPLICITFAST


def load_spec(path: Path, hardware: Hardware) -> mujoco.MjSpec:
    """Loads a URDF or MJCF file. If it has no actuators, each independent joint gets a motor."""
    if not path.is_file():
        raise InputError(f"there is no model file {path}")
    try:
        with warnings.catch_warnings(action="ignore"):
            if not is_urdf(path):
                return with_hardware(_mjcf(path), hardware)
            spec, speeds = read_urdf(path, hardware.base == "free")
            return with_hardware(spec, hardware, speeds)
    except InputError:
        raise
    except (ValueError, ElementTree.ParseError) as error:
        reason = " ".join(str(error).split())
        hint = ". Expand it with xacro first" if b"xacro:" in path.read_bytes() else ""
        raise InputError(f"MuJoCo cannot load {path}: {reason}{hint}") from None


def has_actuators(path: Path) -> bool:
    """Whether a file that `load_spec` takes has actuators of its own."""
    return not is_urdf(path) and bool(read_spec(str(path))[0].actuators)


def with_hardware(
    spec: mujoco.MjSpec, hardware: Hardware, speeds: dict[str, float] | None = None
) -> mujoco.MjSpec:
    """Returns `spec` with this base and these actuators. `speeds` are limits, by joint."""
    if hardware.base:
        (_clamp if hardware.base == "fixed" else _release)(spec)
    if hardware.actuators or not spec.actuators:
        _drive(spec, hardware.actuators or Actuators(), speeds or {})
    spec.compile()
    return spec


def timestep_for(period: float, timestep: float) -> float:
    """Returns a timestep near `timestep` that divides `period` exactly.

    It prefers one with at most six significant digits, since MJCF keeps no more.
    """
    ratio = period / timestep
    if math.isclose(round(ratio), ratio, rel_tol=1e-9):
        return timestep
    counts = range(math.ceil(ratio / 1.26), math.ceil(1.6 * ratio) + 1)
    steps = sorted((period / count for count in counts), key=lambda s: abs(math.log(s / timestep)))
    return next((s for s in steps if math.isclose(float(f"{s:g}"), s, rel_tol=1e-12)), steps[0])


def is_urdf(path: Path) -> bool:
    """Whether a model's file is URDF, by its content."""
    text = re.sub(rb"<!--.*?-->", b"", path.read_bytes(), flags=re.DOTALL)
    return bool(re.match(rb"[^<]*(<[?!][^>]*>\s*)*<robot\b", text))


def _mjcf(path: Path) -> mujoco.MjSpec:
    """Loads an MJCF file, leaving out missing meshes and textures that are only drawn."""
    spec, total_mass = read_spec(str(path))
    names = {file.name for file in model_files(path)[1]}
    absent = [a for a in (*spec.meshes, *spec.textures) if Path(a.file).name not in {*names, ""}]
    lost = {asset.name or Path(asset.file).stem for asset in absent}
    for geom in [geom for geom in spec.geoms if geom.meshname in lost]:
        weighs = not geom.parent.explicitinertial and geom.mass != 0 and geom.density
        if weighs and geom.parent != spec.worldbody:
            raise InputError(
                f"{path}: the mesh {geom.meshname!r} is missing, and its body's mass comes from "
                "it. Put the file back, or give the body an <inertial>"
            )
        if geom.contype or geom.conaffinity:
            raise InputError(
                f"{path}: the collision mesh {geom.meshname!r} is missing. Put the file back, or "
                "remove it from the model if that part touches nothing"
            )
        spec.delete(geom)
    for material in spec.materials:
        material.textures = ["" if name in lost else name for name in material.textures]
    for asset in absent:
        spec.delete(asset)
    spec.compiler.settotalmass = total_mass
    return spec


def _clamp(spec: mujoco.MjSpec) -> None:
    """Fixes the robot's base in place: removes its free joints, and turns contacts off."""
    before = spec.compile()
    for joint in [joint for joint in spec.joints if joint.type == mujoco.mjtJoint.mjJNT_FREE]:
        spec.delete(joint)
    _keep_keyframes(spec, before)
    spec.option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONTACT)


def _release(spec: mujoco.MjSpec) -> None:
    """Gives the robot a free base and a floor, if it lacks them."""
    if not any(joint.type == mujoco.mjtJoint.mjJNT_FREE for joint in spec.joints):
        before, bodies = spec.compile(), spec.worldbody.bodies
        base = bodies[0].bodies[0] if bodies[0].name == "world" else bodies[0]
        base.add_freejoint()
        _keep_keyframes(spec, before)
    if not any(geom.type == mujoco.mjtGeom.mjGEOM_PLANE for geom in spec.geoms):
        model = spec.compile()
        mujoco.mj_resetDataKeyframe(model, data := mujoco.MjData(model), 0)
        mujoco.mj_kinematics(model, data)
        lowest = (data.geom_xpos[:, 2] - model.geom_rbound).min(initial=0)
        plane = mujoco.mjtGeom.mjGEOM_PLANE
        spec.worldbody.add_geom(name="floor", type=plane, size=[0, 0, 1], pos=[0, 0, lowest])


def _keep_keyframes(spec: mujoco.MjSpec, before: mujoco.MjModel) -> None:
    """Restores the other joints' keyframe values, after free joints were added or removed."""
    for key in spec.keys:
        key.qpos, key.qvel = [], []
    after = spec.compile()
    for field, starts in (("qpos", "jnt_qposadr"), ("qvel", "jnt_dofadr")):
        old, new = (getattr(model, f"key_{field}") for model in (before, after))
        kept = [
            np.repeat(model.jnt_type != 0, np.diff([*getattr(model, starts), rows.shape[1]]))
            for model, rows in ((before, old), (after, new))
        ]
        new[:, kept[1]] = old[:, kept[0]]
        for key, row in zip(spec.keys, new, strict=False):
            setattr(key, field, row)


def _drive(spec: mujoco.MjSpec, actuators: Actuators, speeds: dict[str, float]) -> None:
    model = spec.compile()
    every = parts.joints(model)
    joints = {n: ids for n, ids in every.items() if model.jnt_type[ids[0]] >= 2}  # Slide or hinge.
    limits = _torque_limits(model)
    driven = [list(every)[joint] for joint in model.actuator_trnid[_on_joints(model), 0]]
    is_linkage = (model.eq_type == mujoco.mjtEq.mjEQ_JOINT) & model.eq_active0.astype(bool)
    leaders = [name for name, (at,) in joints.items() if at not in model.eq_obj1id[is_linkage]]
    names = actuators.joints or dict.fromkeys(driven or leaders)
    if not names:
        raise InputError("the model has no hinge or slide joint to drive")
    for name in (name for name in names if name not in joints):
        raise InputError(unknown("joint", name, joints), ("actuators", "joints"))
    kp, kd, stated, stated_speeds = (
        parts.select(joints, getattr(actuators, key), "joint")
        for key in ("kp", "kd", "torque_limit", "speed_limit")
    )
    for at, limit in stated.items():
        limits[at] = [-limit, limit]
    elements: dict[int, Any] = {joint.id: joint for joint in spec.joints}
    for i in _on_joints(model):
        # A motor's rotor and its damping stay on the joint, whatever now drives it.
        joint, square = elements[model.actuator_trnid[i, 0]], gears(model)[i] ** 2
        joint.armature += square * model.actuator_armature[i]
        joint.damping += square * np.r_[model.actuator_damping[i], model.actuator_dampingpoly[i]]
    for old in list(spec.actuators):
        spec.delete(old)
    for key in spec.keys:
        key.ctrl, key.act = [], []
    for name in names:
        (at,) = joints[name]
        joint, limit = elements[at], limits[at]
        joint.name, joint.actfrclimited, joint.actfrcrange = name, _FALSE, [0, 0]
        new = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        # The range bounds a policy's actions. A log may well go beyond it, so MuJoCo does not clip.
        new.ctrllimited, new.gear, new.inheritrange = _FALSE, [1, 0, 0, 0, 0, 0], 0
        new.armature, new.damping, new.delay, new.nsample = 0, np.zeros_like(new.damping), 0, 0
        if actuators.kind == "motor":
            new.set_to_motor()
            new.ctrlrange, new.forcelimited = limit, _FALSE
            continue
        if at not in kp:
            raise InputError(f"the joint {name!r} has no `kp`. Give it one", ("actuators", "kp"))
        new.set_to_position(kp[at], kd.get(at, 0))
        new.ctrlrange = model.jnt_range[at] if model.jnt_limited[at] else [-math.pi, math.pi]
        new.forcerange, new.forcelimited = limit, _TRUE if any(limit) else _FALSE
        if spec.option.integrator == mujoco.mjtIntegrator.mjINT_EULER:
            spec.option.integrator = _IMPLICIT  # Euler's steps are unstable under a high kd.
    speeds = speeds | speed_limits(model) | {list(every)[at]: v for at, v in stated_speeds.items()}
    add_speed_limits(spec, {n: speeds[n] for n in names if n in speeds}, abs(limits).max(axis=1))


def _on_joints(model: mujoco.MjModel) -> Array:
    """The actuators that take an input and drive one joint each."""
    on_joint = model.actuator_trntype <= int(mujoco.mjtTrn.mjTRN_JOINTINPARENT)
    return np.flatnonzero(on_joint & (model.actuator_ctrlnum > 0))


def _torque_limits(model: mujoco.MjModel) -> Array:
    """Each joint's least and greatest torque under all of its limits, or zeros if it has none."""
    unlimited = np.array([-np.inf, np.inf])
    totals = np.zeros((model.njnt, 2))
    for i in _on_joints(model):
        force = model.actuator_forcerange[i] if model.actuator_forcelimited[i] else unlimited
        is_motor = not (model.actuator_biastype[i] or model.actuator_gaintype[i])
        if is_motor and (gain := model.actuator_gainprm[i, 0]):
            # The force is the gain times the control, or times an activation that follows it.
            controls = model.actuator_ctrlrange[model.actuator_ctrladr[i]]
            integrates = model.actuator_dyntype[i] == mujoco.mjtDyn.mjDYN_INTEGRATOR
            inputs = controls if controls.any() and not integrates else unlimited
            if model.actuator_actlimited[i]:
                inputs = inputs.clip(*model.actuator_actrange[i])
            force = np.sort(gain * inputs).clip(*force)
        if gear := gears(model)[i]:
            totals[model.actuator_trnid[i, 0]] += np.sort(gear * force)
    totals[~totals.any(axis=1)] = unlimited
    of_joints = np.where(model.jnt_actfrclimited[:, None], model.jnt_actfrcrange, unlimited)
    totals = totals.clip(of_joints[:, :1], of_joints[:, 1:])
    return np.where(np.isfinite(totals), totals, 0)
