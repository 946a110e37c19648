"""Limbs of another length or radius, at constant density, and standing the robot up again."""

from collections.abc import Mapping

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.shifts.blueprint import Blueprint, has_inertia_of_geoms, has_mass, rotate
from carryover.shifts.contacts import floor_contacts
from carryover.shifts.limbs import Limb, geom_volumes, limb_of

MAX_GROWTH, MAX_SHRINKAGE = 4, 20
_Shape, _Joint = mujoco.mjtGeom, mujoco.mjtJoint


def resized(
    model: mujoco.MjModel, blueprint: Blueprint, size: str, wanted: Mapping[int, float]
) -> mujoco.MjModel:
    """Returns the model with bodies of the `wanted` length or radius, standing on the floor."""
    # MuJoCo copies the edits of this model into the spec, each in the frame of its element.
    edited = blueprint.spec.compile()
    for body, value in wanted.items():
        limb = limb_of(model, body, blueprint.original)
        name = model.body(body).name or f"body{body}"
        assert limb
        factor = value / getattr(limb, size)
        if not 1 / MAX_SHRINKAGE <= factor <= MAX_GROWTH:
            raise InputError(
                f"{value:g} m makes {name!r} {factor:.3g} times as "
                f"{'long' if size == 'length' else 'thick'}. Keep the factor between "
                f"{1 / MAX_SHRINKAGE:g} and {MAX_GROWTH}"
            )
        if obstacle := _obstacle(model, blueprint, body, limb, size):
            raise InputError(
                f"{name!r} {obstacle}. Edit the model's file, and name it in `target.xml_file`"
            )
        resize = _stretch if size == "length" else _thicken
        matrix, origin = resize(model, edited, body, limb, factor)
        if not has_inertia_of_geoms(blueprint.bodies[body]):
            _deform_inertial(edited, body, matrix, origin)
        for rod in limb.rods:
            sizes = np.array([model.geom_size[rod.geom], edited.geom_size[rod.geom]])
            old, new = geom_volumes(model.geom_type[[rod.geom] * 2], sizes)
            # A geom that states its mass keeps its density too. For the others, `mass` is NaN.
            blueprint.geoms[rod.geom].mass *= new / old
    blueprint.spec.copy_back(edited)
    stand_as_before(model, blueprint.spec, list(wanted))
    return blueprint.rebuilt(model)


def _stretch(
    model: mujoco.MjModel, edited: mujoco.MjModel, body: int, limb: Limb, factor: float
) -> tuple[Array, Array]:
    """Lengthens a limb away from its joint. What is fixed to it moves along, and keeps its size.

    Returns the stretch as a matrix, and the point that stays where it is.
    """
    pivot = anchor(model, body)

    def displacement(point: Array) -> Array:
        along: Array = (point - pivot) @ limb.axis * limb.axis
        return (factor - 1) * along

    for rod in limb.rods:
        growth, cosine = factor, rod.direction @ limb.axis
        if abs(cosine) < 1 - 1e-12:
            direction = rod.direction + (factor - 1) * cosine * limb.axis
            growth = float(np.linalg.norm(direction))
            turn = edited.geom_quat[rod.geom]
            turn[:] = _turned(turn, rod.direction, direction / growth)
        edited.geom_size[rod.geom, rod.along] *= growth
    for geom in np.flatnonzero(model.geom_bodyid == body):
        edited.geom_pos[geom] += displacement(model.geom_pos[geom])
    for site in np.flatnonzero(model.site_bodyid == body):
        edited.site_pos[site] += displacement(model.site_pos[site])
    for child in np.flatnonzero(model.body_parentid == body).tolist():
        # A body with no joint, such as Humanoid's foot, may have its origin far from its geoms.
        has_joint = model.body_jntnum[child] or not model.body_geomnum[child]
        held_at = anchor(model, child) if has_joint else model.body_ipos[child]
        edited.body_pos[child] += displacement(
            model.body_pos[child] + rotate(held_at, model.body_quat[child])
        )
    return np.eye(3) + (factor - 1) * np.outer(limb.axis, limb.axis), pivot


def _thicken(
    model: mujoco.MjModel, edited: mujoco.MjModel, body: int, limb: Limb, factor: float
) -> tuple[Array, Array]:
    for rod in limb.rods:
        edited.geom_size[rod.geom, rod.across] *= factor
    return factor * np.eye(3) + (1 - factor) * np.outer(limb.axis, limb.axis), limb.centre


def _deform_inertial(model: mujoco.MjModel, body: int, matrix: Array, origin: Array) -> None:
    """Map a body's inertia by `matrix` about `origin`, as a solid of constant density."""
    inertia, axes = model.body_inertia[body], np.empty((3, 3))
    mujoco.mju_quat2Mat(axes.ravel(), model.body_iquat[body])
    growth, axes = np.linalg.det(matrix), matrix @ axes
    principal, axes = np.linalg.eigh(growth * axes @ np.diag(inertia.sum() / 2 - inertia) @ axes.T)
    model.body_mass[body] *= growth
    model.body_ipos[body] = origin + matrix @ (model.body_ipos[body] - origin)
    model.body_inertia[body] = principal.sum() - principal
    mujoco.mju_mat2Quat(model.body_iquat[body], (axes * np.sign(np.linalg.det(axes))).ravel())


def _obstacle(
    model: mujoco.MjModel, blueprint: Blueprint, body: int, limb: Limb, size: str
) -> str | None:
    element = blueprint.bodies[body]
    for geom in element.geoms:
        weighs = has_mass(geom) and has_inertia_of_geoms(element)
        is_mesh = geom.type in (mujoco.mjtGeom.mjGEOM_MESH, mujoco.mjtGeom.mjGEOM_SDF)
        counts = geom.contype or geom.conaffinity or weighs
        if is_mesh and counts and model.geom_rbound[geom.id] > limb.length / 4:
            return "is partly a mesh, which cannot be resized"
    carried = {body, *(child.id for child in element.find_all("body"))}
    links = (int(mujoco.mjtEq.mjEQ_CONNECT), int(mujoco.mjtEq.mjEQ_WELD))
    for link in np.flatnonzero(np.isin(model.eq_type, links)) if size == "length" else ():
        ends = [model.eq_obj1id[link], model.eq_obj2id[link]]
        on_sites = model.eq_objtype[link] == mujoco.mjtObj.mjOBJ_SITE
        ends = model.site_bodyid[ends] if on_sites else ends
        if body in ends or sum(end in carried for end in ends) == 1:
            return "is part of a closed loop, which another length would tear open"
    return None


def anchor(model: mujoco.MjModel, body: int) -> Array:
    """Returns the position of the body's last joint in the body's frame, or zeros if none."""
    last = model.body_jntadr[body] + model.body_jntnum[body] - 1
    return np.array(model.jnt_pos[last]) if model.body_jntnum[body] else np.zeros(3)


def _turned(quaternion: Array, start: Array, end: Array) -> Array:
    """Returns `quaternion` followed by the shortest rotation from `start` to `end`."""
    turn, turned = np.array([1 + start @ end, *np.cross(start, end)]), np.empty(4)
    mujoco.mju_mulQuat(turned, turn / np.linalg.norm(turn), quaternion)
    return turned


def stand_as_before(before: mujoco.MjModel, spec: mujoco.MjSpec, resized: list[int]) -> None:
    """Moves each robot with a `resized` body up or down, to keep its lowest point's height."""
    after, touching = spec.compile(), np.unique(floor_contacts(before).geom)
    for tree in np.unique(before.body_treeid[resized]):
        geoms = touching[before.body_treeid[before.geom_bodyid[touching]] == tree]
        if not len(geoms) or (joint := _lifting_joint(before, tree, geoms)) is None:
            continue
        height, root = before.jnt_qposadr[joint], before.tree_bodyadr[tree]
        rise, *rises = (
            _lowest_point(before, pose, geoms) - _lowest_point(after, pose, geoms)
            for pose in (before.qpos0, *before.key_qpos)
        )
        if before.jnt_type[joint] == _Joint.mjJNT_FREE:
            after.key_qpos[:, height + 2] += rises
        else:
            upward = [_posed(before, pose).xaxis[joint, 2] for pose in before.key_qpos]
            lift = np.subtract(rises, rise)
            after.key_qpos[:, height] += np.divide(
                lift, upward, 0 * lift, where=np.abs(upward) > 0.1
            )
        parent = _posed(before, before.qpos0).xquat[before.body_parentid[root]]
        after.body_pos[root] += rotate(np.array([0, 0, rise]), parent * [1, -1, -1, -1])
    spec.copy_back(after)


def _lifting_joint(model: mujoco.MjModel, tree: int, geoms: Array) -> int | None:
    """Returns the joint that moves a whole robot vertically, or None, as for a mounted arm."""
    bodies, upward = model.jnt_bodyid, abs(_posed(model, model.qpos0).xaxis[:, 2]) > 0.5
    lifts = model.jnt_type == _Joint.mjJNT_FREE
    lifts |= (model.jnt_type == _Joint.mjJNT_SLIDE) & upward
    carries_all = (model.body_treeid[bodies] == tree) & (bodies <= model.geom_bodyid[geoms].min())
    return next(iter(np.flatnonzero(lifts & carries_all).tolist()), None)


def _lowest_point(model: mujoco.MjModel, pose: Array, geoms: Array) -> float:
    data = _posed(model, pose)
    up, size, box = abs(data.geom_xmat[:, 6:]), model.geom_size, model.geom_aabb
    reach = {
        _Shape.mjGEOM_SPHERE: size[:, 0],
        _Shape.mjGEOM_CAPSULE: size[:, 0] + size[:, 1] * up[:, 2],
        _Shape.mjGEOM_CYLINDER: size[:, 0] * np.hypot(*up[:, :2].T) + size[:, 1] * up[:, 2],
        _Shape.mjGEOM_ELLIPSOID: np.linalg.norm(up * size, axis=1),
    }
    boxed = (up * box[:, 3:] - data.geom_xmat[:, 6:] * box[:, :3]).sum(axis=1)
    below = np.select([model.geom_type == shape for shape in reach], list(reach.values()), boxed)
    for geom in geoms[model.geom_type[geoms] == _Shape.mjGEOM_MESH]:
        mesh = model.geom_dataid[geom]
        vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
        below[geom] = -(vertices @ data.geom_xmat[geom, 6:]).min()
    return float((data.geom_xpos[:, 2] - below)[geoms].min())


def _posed(model: mujoco.MjModel, pose: Array) -> mujoco.MjData:
    data = mujoco.MjData(model)
    data.qpos = pose
    mujoco.mj_kinematics(model, data)
    return data
