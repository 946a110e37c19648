"""A URDF or MJCF file as its makers ship it, made into a model that can be driven."""

import math
import re
import warnings
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import mujoco
import numpy as np

from carryover.errors import InputError, unknown
from carryover.inputs.hardware import Actuators, Hardware
from carryover.inputs.mjcf import model_files
from carryover.shifts import parts
from carryover.shifts.blueprint import read_spec, with_total_mass

URDF_TIMESTEP = 0.0025
_TRUE, _FALSE = mujoco.mjtLimited.mjLIMITED_TRUE, mujoco.mjtLimited.mjLIMITED_FALSE
_IMPLICIT = mujoco.mjtIntegrator.mjINT_IMPLICITFAST


def load_spec(path: Path, hardware: Hardware) -> mujoco.MjSpec:
    """It compiles. A model with no actuators gets a motor on every joint."""
    if not path.is_file():
        raise InputError(f"there is no model file {path}")
    try:
        with warnings.catch_warnings(action="ignore"):
            return with_hardware(_urdf(path) if _is_urdf(path) else _mjcf(path), hardware)
    except InputError:
        raise
    except (ValueError, ElementTree.ParseError) as error:
        reason = " ".join(str(error).split())
        hint = ". Expand it with xacro first" if b"xacro:" in path.read_bytes() else ""
        raise InputError(f"MuJoCo cannot load {path}: {reason}{hint}") from None


def with_hardware(spec: mujoco.MjSpec, hardware: Hardware) -> mujoco.MjSpec:
    if hardware.base:
        (_clamp if hardware.base == "fixed" else _release)(spec)
    if hardware.actuators or not spec.actuators:
        _drive(spec, hardware.actuators or Actuators())
    spec.compile()
    return spec


def timestep_for(period: float, timestep: float) -> float:
    """One near `timestep` that divides `period`, if possible in the six digits that MJCF keeps."""
    ratio = period / timestep
    if math.isclose(round(ratio), ratio, rel_tol=1e-9):
        return timestep
    counts = range(math.ceil(ratio / 1.26), math.ceil(1.6 * ratio) + 1)
    steps = sorted((period / count for count in counts), key=lambda s: abs(math.log(s / timestep)))
    return next((s for s in steps if math.isclose(float(f"{s:g}"), s, rel_tol=1e-12)), steps[0])


def _is_urdf(path: Path) -> bool:
    text = re.sub(rb"<!--.*?-->", b"", path.read_bytes(), flags=re.DOTALL)
    return bool(re.match(rb"[^<]*(<[?!][^>]*>\s*)*<robot\b", text))


def _mjcf(path: Path) -> mujoco.MjSpec:
    """Without the absent meshes and textures that only show."""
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
            raise _no_collision_mesh(path, geom.meshname)
        spec.delete(geom)
    for material in spec.materials:
        material.textures = ["" if name in lost else name for name in material.textures]
    for asset in absent:
        spec.delete(asset)
    return with_total_mass(spec, total_mass)


def _no_collision_mesh(path: Path, mesh: str) -> InputError:
    return InputError(
        f"{path}: the collision mesh {mesh!r} is missing. Put the file back, or remove it from "
        "the model if that part touches nothing"
    )


def _urdf(path: Path) -> mujoco.MjSpec:
    robot = ElementTree.fromstring(path.read_bytes().lstrip())
    for element in robot.iter():
        element.tag = element.tag.rpartition("}")[2]
    if robot.find("joint/parent[@link='world']") is not None and (
        robot.find("link[@name='world']") is None
    ):
        robot.insert(0, ElementTree.Element("link", name="world"))
    for link in robot.findall("link"):
        for visual in link.findall("visual"):
            link.remove(visual)
        for mesh in link.iter("mesh"):
            mesh.set("filename", str(_urdf_mesh(path, mesh.get("filename", ""))))
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(robot, encoding="unicode"))
    spec.strippath = False
    if robot.find("mujoco/option") is None:
        spec.option.timestep, spec.option.integrator = URDF_TIMESTEP, _IMPLICIT
    for joint in spec.joints:
        # URDF demands limits of a revolute joint, so one that has none is written as ±π.
        if joint.type == mujoco.mjtJoint.mjJNT_HINGE and np.ptp(joint.range) > 6.28:
            joint.limited, joint.range = _FALSE, [0, 0]
    return spec


def _urdf_mesh(path: Path, name: str) -> Path:
    """`package://arm/meshes/a.stl` lies beside the file, or beside a folder above it."""
    words = Path(name.rpartition("://")[2]).parts
    homes = list(path.absolute().parents)[:3]
    places = (home.joinpath(*words[i:]) for i in range(len(words)) for home in homes)
    if found := next(filter(Path.is_file, places), None):
        return found
    raise _no_collision_mesh(path, name)


def _clamp(spec: mujoco.MjSpec) -> None:
    """A robot that hangs from a rig touches nothing."""
    free = [joint for joint in spec.joints if joint.type == mujoco.mjtJoint.mjJNT_FREE]
    for element in (*spec.keys, *free) if free else ():
        spec.delete(element)
    spec.option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONTACT)


def _release(spec: mujoco.MjSpec) -> None:
    """Stand the robot on a floor."""
    if not any(joint.type == mujoco.mjtJoint.mjJNT_FREE for joint in spec.joints):
        bodies = spec.worldbody.bodies
        base = bodies[0].bodies[0] if bodies[0].name == "world" else bodies[0]
        base.add_freejoint()
    if not any(geom.type == mujoco.mjtGeom.mjGEOM_PLANE for geom in spec.geoms):
        model = spec.compile()
        mujoco.mj_kinematics(model, data := mujoco.MjData(model))
        lowest = (data.geom_xpos[:, 2] - model.geom_rbound).min(initial=0)
        plane = mujoco.mjtGeom.mjGEOM_PLANE
        spec.worldbody.add_geom(name="floor", type=plane, size=[0, 0, 1], pos=[0, 0, lowest])


def _drive(spec: mujoco.MjSpec, actuators: Actuators) -> None:
    model = spec.compile()
    every = parts.joints(model)
    joints = {n: ids for n, ids in every.items() if model.jnt_type[ids[0]] >= 2}  # Slide or hinge.
    limits = _torque_limits(model)
    on_joint = model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT
    driven = [list(every)[joint] for joint in model.actuator_trnid[on_joint, 0]]
    names = actuators.joints or dict.fromkeys(driven or joints)
    if not names:
        raise InputError("the model has no hinge or slide joint to drive")
    for name in (name for name in names if name not in joints):
        raise InputError(unknown("joint", name, joints), ("actuators", "joints"))
    kp, kd, stated = (
        parts.select(joints, getattr(actuators, key), "joint")
        for key in ("kp", "kd", "torque_limit")
    )
    elements: dict[int, Any] = {joint.id: joint for joint in spec.joints}
    for old in list(spec.actuators):
        spec.delete(old)
    for key in spec.keys:
        key.ctrl, key.act = [], []
    for name in names:
        (at,) = joints[name]
        joint, limit = elements[at], stated.get(at, limits[at])
        joint.name, joint.actfrclimited, joint.actfrcrange = name, _FALSE, [0, 0]
        new = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        # The range bounds a policy's actions. A log may well go beyond it, so MuJoCo does not clip.
        new.ctrllimited, new.gear, new.inheritrange = _FALSE, [1, 0, 0, 0, 0, 0], 0
        if actuators.kind == "motor":
            new.set_to_motor()
            new.ctrlrange, new.forcelimited = [-limit, limit], _FALSE
            continue
        if at not in kp:
            raise InputError(f"the joint {name!r} has no `kp`. Give it one", ("actuators", "kp"))
        new.set_to_position(kp[at], kd.get(at, 0))
        new.ctrlrange = model.jnt_range[at] if model.jnt_limited[at] else [-math.pi, math.pi]
        new.forcerange, new.forcelimited = [-limit, limit], _TRUE if limit else _FALSE
        if spec.option.integrator == mujoco.mjtIntegrator.mjINT_EULER:
            spec.option.integrator = _IMPLICIT  # Euler's steps are unstable under a high kd.


def _torque_limits(model: mujoco.MjModel) -> list[float]:
    """Per joint: that of its actuator, or a URDF's `effort`, or 0 if the file has none."""
    limits = model.jnt_actfrcrange[:, 1].copy()
    for i in np.flatnonzero(model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT):
        actuator, is_motor = model.actuator(i), not model.actuator_biastype[i]
        force = actuator.forcerange[1] or is_motor * actuator.ctrlrange[1] * actuator.gainprm[0]
        limits[actuator.trnid[0]] = abs(force * actuator.gear[0]) or limits[actuator.trnid[0]]
    return [float(limit) for limit in limits]
