"""Limbs of another length. This is the one shift that needs the model compiled again."""

from collections.abc import Mapping

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.envs import parts
from carryover.errors import InputError

MAX_STRETCH = 4.0


def limb_geom(model: mujoco.MjModel, body: int) -> int | None:
    """The body's longest capsule."""
    is_capsule = model.geom_type == mujoco.mjtGeom.mjGEOM_CAPSULE
    capsules = np.flatnonzero((model.geom_bodyid == body) & is_capsule)
    return int(max(capsules, key=lambda geom: model.geom_size[geom, 1])) if len(capsules) else None


def lengths(model: mujoco.MjModel) -> dict[int, float]:
    limbs = {body: limb_geom(model, body) for body in range(1, model.nbody)}
    return {b: 2 * float(model.geom_size[g, 1]) for b, g in limbs.items() if g is not None}


def limbs(model: mujoco.MjModel) -> parts.Parts:
    known = lengths(model)
    return {name: ids for name, ids in parts.bodies(model).items() if ids[0] in known}


def with_lengths(model: mujoco.MjModel, path: str, wanted: Mapping[int, float]) -> mujoco.MjModel:
    """Stretch each limb away from its joint, at constant density, and stand the robot up again.

    `model` is the file at `path`, perhaps shifted: its geometry and shifts carry over.
    """
    spec = mujoco.MjSpec.from_file(path)
    # `settotalmass` would take a longer limb's mass from the other bodies.
    spec.compiler.settotalmass = -1
    for geom in spec.geoms:
        geom.name = geom.name or f"geom{spec.geoms.index(geom)}"
    spec.compile()
    _copy_geometry(model, spec)
    before = spec.compile()
    for body, length in wanted.items():
        factor = length / lengths(model)[body]
        if not 1 / MAX_STRETCH <= factor <= MAX_STRETCH:
            raise InputError(
                f"{length:g} m makes {model.body(body).name!r} {factor:.3g} times as long. "
                f"A limb may be made at most {MAX_STRETCH:g} times longer or shorter"
            )
        _stretch(spec, model, body, factor)
    if parts.floor(model) is not None:
        root = spec.bodies[model.body_rootid[next(iter(wanted))]]
        root.pos[2] += _lowest_point(before) - _lowest_point(spec.compile())
    after = spec.compile()
    density = np.divide(
        model.body_mass, before.body_mass, out=np.ones(model.nbody), where=before.body_mass > 0
    )
    after.body_mass *= density
    after.body_inertia *= density[:, None]
    after.opt.gravity[:] = model.opt.gravity
    for field in ("dof_damping", "actuator_gear", "geom_friction"):
        getattr(after, field)[:] = getattr(model, field)
    return after


def _copy_geometry(model: mujoco.MjModel, spec: mujoco.MjSpec) -> None:
    for body in spec.bodies:
        body.pos = model.body_pos[body.id]
    for geom in spec.geoms:
        if geom.type != mujoco.mjtGeom.mjGEOM_MESH:
            geom.fromto[0] = np.nan
            geom.alt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT
            geom.pos, geom.quat = model.geom_pos[geom.id], model.geom_quat[geom.id]
            geom.size = model.geom_size[geom.id]


def _stretch(spec: mujoco.MjSpec, model: mujoco.MjModel, body: int, factor: float) -> None:
    limb = limb_geom(model, body)
    axis = _rotate(np.array([0.0, 0.0, 1.0]), model.geom_quat[limb])

    def displacement(point: Array) -> Array:
        along: Array = (point - _anchor(model, body)) @ axis * axis
        return (factor - 1) * along

    for geom in spec.bodies[body].geoms:
        geom.pos += displacement(model.geom_pos[geom.id])
        if geom.id == limb:
            geom.size[1] *= factor
    for child in spec.bodies[body].bodies:
        hinge = _rotate(_anchor(model, child.id), model.body_quat[child.id])
        child.pos += displacement(model.body_pos[child.id] + hinge)


def _anchor(model: mujoco.MjModel, body: int) -> Array:
    """Where the body turns, in its own frame."""
    last = model.body_jntadr[body] + model.body_jntnum[body] - 1
    return np.array(model.jnt_pos[last]) if model.body_jntnum[body] else np.zeros(3)


def _rotate(vector: Array, quaternion: Array) -> Array:
    rotated = np.empty(3)
    mujoco.mju_rotVecQuat(rotated, vector, quaternion)
    return rotated


def _lowest_point(model: mujoco.MjModel) -> float:
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    reach = (abs(data.geom_xmat[:, 6:]) * model.geom_aabb[:, 3:]).sum(axis=1)
    return float((data.geom_xpos[:, 2] - reach)[model.geom_bodyid > 0].min())
