"""The named parts of a MuJoCo model, and which of them a shift's patterns select."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import TypeVar

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError, unknown

T = TypeVar("T")

Parts = dict[str, list[int]]
"""Indices into the model's arrays, by name."""


def bodies(model: mujoco.MjModel) -> Parts:
    massive = (i for i in range(1, model.nbody) if model.body_mass[i] > 0)
    return _named("body", ((model.body(i).name, i) for i in massive))


def degrees_of_freedom(model: mujoco.MjModel) -> Parts:
    """Returns the indices of the degrees of freedom, by their joint's name."""
    return _named("joint", ((model.joint(j).name, i) for i, j in enumerate(model.dof_jntid)))


def joints(model: mujoco.MjModel) -> Parts:
    # A joint with no name goes by the number of its first degree of freedom.
    first = {dofs[0]: name for name, dofs in degrees_of_freedom(model).items()}
    return {first[dof]: [joint] for joint, dof in enumerate(model.jnt_dofadr.tolist())}


def limits(model: mujoco.MjModel) -> Array:
    """Each joint's range, which is infinite if it has none."""
    return np.where(model.jnt_limited[:, None], model.jnt_range, [-np.inf, np.inf])


def motors(model: mujoco.MjModel) -> Parts:
    """Returns the motors' indices, by the name of the joint that each drives.

    An actuator that takes no input, such as the brake of a speed limit, is no motor.
    """
    on_joint = model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT
    driven = (
        model.joint(model.actuator_trnid[i, 0]) if on_joint[i] else model.actuator(i)
        for i in range(model.nactuator)
    )
    pairs = ((part.name, i) for i, part in enumerate(driven))
    return _named("motor", (pair for pair in pairs if model.actuator_ctrlnum[pair[1]]))


def couplings(model: mujoco.MjModel) -> dict[int, Array]:
    """Returns, by id, the fixed tendons that couple a joint and its parent joint.

    Each value has the tendon's coefficient for every dof.
    """
    found = {}
    for tendon in np.flatnonzero(model.tendon_num == 2).tolist():
        wraps = model.tendon_adr[tendon] + np.arange(2)
        if (model.wrap_type[wraps] == mujoco.mjtWrap.mjWRAP_JOINT).all():
            dofs = model.jnt_dofadr[model.wrap_objid[wraps]]
            if model.dof_parentid[dofs.max()] == dofs.min() and model.wrap_prm[wraps].all():
                found[tendon] = np.bincount(dofs, model.wrap_prm[wraps], model.nv)
    return found


def entry_names(model: mujoco.MjModel, starts: Array, size: int) -> list[str]:
    """Returns a name for each entry of qpos or qvel, given where each joint's entries start.

    The entries of a ball or free joint are numbered, as in `root_0`.
    """
    return [
        name if width == 1 else f"{name}_{i}"
        for name, width in zip(joints(model), np.diff([*starts, size]), strict=True)
        for i in range(width)
    ]


def motor_names(model: mujoco.MjModel) -> list[str]:
    alone = {ids[0]: name for name, ids in motors(model).items() if len(ids) == 1}
    owners = np.repeat(np.arange(model.nactuator), model.actuator_ctrlnum)
    return [
        alone.get(owner, str(i)) if model.actuator_ctrlnum[owner] == 1 else str(i)
        for i, owner in enumerate(owners)
    ]


def geoms(model: mujoco.MjModel) -> Parts:
    return _named("geom", ((model.geom(i).name, i) for i in range(model.ngeom)))


def is_moving(model: mujoco.MjModel) -> Array:
    """Returns a mask of the geoms that a joint moves. All others are the floor."""
    moving: Array = model.body_treeid[model.geom_bodyid] >= 0
    return moving


def moving_geoms(model: mujoco.MjModel) -> Parts:
    moving = is_moving(model)
    return {name: ids for name, ids in geoms(model).items() if moving[ids[0]]}


def matching(parts: Parts, pattern: str) -> list[str]:
    return [name for name in parts if name == pattern or fnmatchcase(name, pattern)]


def select(parts: Parts, amounts: Mapping[str, T], what: str) -> dict[int, T]:
    """Returns each matched part's amount, by index. A name beats a glob, and a glob beats `*`."""
    chosen: dict[str, str] = {}
    for pattern in sorted(amounts, key=lambda pattern: (_rank(pattern, parts), pattern)):
        if not (names := matching(parts, pattern)):
            raise InputError(unknown(what, pattern, parts), (pattern,))
        for name in names:
            rival = chosen.get(name, pattern)
            if _rank(rival, parts) == _rank(pattern, parts) and amounts[rival] != amounts[pattern]:
                raise InputError(
                    f"{rival!r} and {pattern!r} both match {name!r}. Change one of them",
                    (pattern,),
                )
            chosen[name] = pattern
    return {i: amounts[chosen[name]] for name in parts if name in chosen for i in parts[name]}


def _rank(pattern: str, parts: Parts) -> int:
    return 2 if pattern in parts else int(pattern != "*")


def _named(kind: str, pairs: Iterable[tuple[str, int]]) -> Parts:
    """Returns indices by name. An unnamed part is called after its number, like `body4`."""
    parts: Parts = {}
    pairs = list(pairs)
    taken = {name for name, _ in pairs}
    for name, index in pairs:
        numbered = f"{kind}{index}"
        while numbered in taken:
            numbered += "_"
        parts.setdefault(name or numbered, []).append(index)
    return parts
