"""The named parts of a MuJoCo model, and which of them a shift's patterns select."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

import mujoco

from carryover.errors import InputError, unknown
from carryover.study.shift import Amount

Parts = dict[str, list[int]]
"""Indices into the model's arrays, by name."""


def bodies(model: mujoco.MjModel) -> Parts:
    massive = (i for i in range(1, model.nbody) if model.body_mass[i] > 0)
    return _named("body", ((model.body(i).name, i) for i in massive))


def joints(model: mujoco.MjModel) -> Parts:
    """Each joint's degrees of freedom."""
    return _named("joint", ((model.joint(j).name, i) for i, j in enumerate(model.dof_jntid)))


def motors(model: mujoco.MjModel) -> Parts:
    """A motor goes by the name of the joint that it drives, since many have none of their own."""
    on_joint = model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT
    driven = (
        model.joint(model.actuator_trnid[i, 0]) if on_joint[i] else model.actuator(i)
        for i in range(model.nu)
    )
    return _named("motor", ((part.name, i) for i, part in enumerate(driven)))


def geoms(model: mujoco.MjModel) -> Parts:
    return _named("geom", ((model.geom(i).name, i) for i in range(model.ngeom)))


def moving_geoms(model: mujoco.MjModel) -> Parts:
    return {name: ids for name, ids in geoms(model).items() if model.geom_bodyid[ids[0]] > 0}


def floor(model: mujoco.MjModel) -> int | None:
    """The geom named `floor`, or else the world's first."""
    fixed = [i for i in range(model.ngeom) if model.geom_bodyid[i] == 0]
    return next((i for i in fixed if model.geom(i).name == "floor"), fixed[0] if fixed else None)


def select(parts: Parts, amounts: Mapping[str, Amount], what: str) -> dict[int, Amount]:
    """Give each selected index its amount. A name beats a glob, and a glob beats `*`."""
    chosen: dict[str, str] = {}
    for pattern in sorted(amounts, key=lambda pattern: (_rank(pattern, parts), pattern)):
        names = [name for name in parts if name == pattern or fnmatchcase(name, pattern)]
        if not names:
            raise InputError(unknown(what, pattern, parts), (pattern,))
        for name in names:
            rival = chosen.get(name, pattern)
            if _rank(rival, parts) == _rank(pattern, parts) and amounts[rival] != amounts[pattern]:
                raise InputError(
                    f"{rival!r} and {pattern!r} both match {name!r}. Make them match apart",
                    (pattern,),
                )
            chosen[name] = pattern
    return {i: amounts[chosen[name]] for name in parts if name in chosen for i in parts[name]}


def _rank(pattern: str, parts: Parts) -> int:
    return 2 if pattern in parts else int(pattern != "*")


def _named(kind: str, pairs: Iterable[tuple[str, int]]) -> Parts:
    parts: Parts = {}
    for name, index in pairs:
        parts.setdefault(name or f"{kind}{index}", []).append(index)
    return parts
