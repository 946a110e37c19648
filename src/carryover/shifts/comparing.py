"""Whether two compiled models have the same physics, value by value."""

from functools import cache

import mujoco
import numpy as np

from carryover.arrays import Array

OPTIONS = tuple(name for name in dir(mujoco.MjOption) if not name.startswith("_"))
_KINDS = (
    *("qpos", "key_", "body_", "jnt_", "dof_", "geom_", "site_", "hfield_"),
    *("pair_", "exclude_", "eq_", "tendon_", "wrap_", "actuator_"),
)
_IGNORED = (
    # What `mj_setConst` derives, shortcuts, and what is only drawn.
    *("invweight0", "M0", "subtreemass", "acc0", "length0", "dof_length", "aabb", "rbound"),
    *("sameframe", "simple", "simplenum", "bvhadr", "bvhnum", "pathadr"),
    *("rgba", "matid", "dataid"),
)
_TOLERANCE = 1e-6
"""Meshes are stored in single precision."""


@cache
def physical_fields() -> tuple[str, ...]:
    """The names of the arrays of an `MjModel` that state its physics."""
    names = dir(mujoco.MjModel)
    return tuple(n for n in names if n.startswith(_KINDS) and not n.endswith(_IGNORED))


def differences(one: mujoco.MjModel, other: mujoco.MjModel) -> list[str]:
    """The names of the options and arrays that differ by more than rounding."""
    ours, theirs = _values(one), _values(other)
    return [name for name in ours if not _is_close(ours[name], theirs[name])]


def _values(model: mujoco.MjModel) -> dict[str, Array]:
    """Turns and inertias are given as matrices, since several quaternions mean the same."""
    values = {name: getattr(model, name) for name in physical_fields()}
    values |= {name: np.asarray(getattr(model.opt, name)) for name in OPTIONS}
    for name in ("body_quat", "geom_quat", "site_quat"):
        values[name] = _matrices(values[name])
    axes = _matrices(values.pop("body_iquat"))
    values["body_inertia"] = axes * model.body_inertia[:, None] @ axes.transpose(0, 2, 1)
    # A mesh is turned onto its principal axes, and a symmetric one has many of those.
    is_primitive = model.geom_type != mujoco.mjtGeom.mjGEOM_MESH
    return values | {name: values[name][is_primitive] for name in ("geom_quat", "geom_size")}


def _matrices(quaternions: Array) -> Array:
    matrices = np.empty((len(quaternions), 9))
    for matrix, quaternion in zip(matrices, quaternions, strict=True):
        mujoco.mju_quat2Mat(matrix, quaternion)
    return matrices.reshape(-1, 3, 3)


def _is_close(one: Array, other: Array) -> bool:
    if one.shape != other.shape or one.tobytes() == other.tobytes():
        return one.shape == other.shape
    scale = min(abs(one.astype(float)).max(), 1.0)
    return np.allclose(one, other, rtol=_TOLERANCE, atol=_TOLERANCE * scale + 1e-12)
