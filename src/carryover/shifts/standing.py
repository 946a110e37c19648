"""Putting a resized robot back on the floor, in its file's pose and in each keyframe."""

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.shifts.blueprint import rotate
from carryover.shifts.contacts import floor_contacts

_Shape, _Joint = mujoco.mjtGeom, mujoco.mjtJoint


def stand_as_before(before: mujoco.MjModel, spec: mujoco.MjSpec, resized: list[int]) -> None:
    """Raise each robot in `spec` with a `resized` body, until its lowest point is as `before`."""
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
    """The joint on which a whole robot rises and falls. An arm or a cart on a mount has none."""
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
