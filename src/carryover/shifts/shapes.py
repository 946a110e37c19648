"""The sizes of MuJoCo's primitive shapes."""

import mujoco
import numpy as np

from carryover.arrays import Array

_Shape = mujoco.mjtGeom
ROUND = (int(_Shape.mjGEOM_CAPSULE), int(_Shape.mjGEOM_CYLINDER))
"""Their size is a radius and a half-length along z."""
OBLONG = (int(_Shape.mjGEOM_BOX), int(_Shape.mjGEOM_ELLIPSOID))
"""Their size is three half-lengths."""


def geom_volumes(shapes: Array, sizes: Array) -> Array:
    """NaN for a shape that is no primitive."""
    a, b, c = sizes.T
    ball, rod = 4 / 3 * np.pi * a**3, 2 * np.pi * a**2 * b
    known = {
        _Shape.mjGEOM_SPHERE: ball,
        _Shape.mjGEOM_CAPSULE: ball + rod,
        _Shape.mjGEOM_CYLINDER: rod,
        _Shape.mjGEOM_ELLIPSOID: 4 / 3 * np.pi * a * b * c,
        _Shape.mjGEOM_BOX: 8 * a * b * c,
    }
    return np.select([shapes == shape for shape in known], list(known.values()), np.nan)


def body_volumes(model: mujoco.MjModel) -> Array:
    each = geom_volumes(model.geom_type, model.geom_size)
    total = np.bincount(model.geom_bodyid, each, model.nbody)
    return np.where(total > 0, total, np.nan)


def lowest_point(model: mujoco.MjModel, geoms: Array) -> float:
    """The height of the lowest of `geoms`, in the pose that the model's file gives."""
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    up, size, box = abs(data.geom_xmat[:, 6:]), model.geom_size, model.geom_aabb
    reach = {
        _Shape.mjGEOM_SPHERE: size[:, 0],
        _Shape.mjGEOM_CAPSULE: size[:, 0] + size[:, 1] * up[:, 2],
        _Shape.mjGEOM_CYLINDER: size[:, 0] * np.hypot(*up[:, :2].T) + size[:, 1] * up[:, 2],
        _Shape.mjGEOM_ELLIPSOID: np.linalg.norm(up * size, axis=1),
    }
    boxed = (up * box[:, 3:] - data.geom_xmat[:, 6:] * box[:, :3]).sum(axis=1)
    below = np.select([model.geom_type == shape for shape in reach], list(reach.values()), boxed)
    return float((data.geom_xpos[:, 2] - below)[geoms].min())
