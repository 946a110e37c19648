"""The contacts that can form between the robot and the floor, which is every fixed geom."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cache
from typing import Any

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.shifts import parts

_MIXED = ("priority", "condim", "friction", "solref", "solimp", "margin", "gap", "adhesion")


@dataclass(frozen=True)
class Contacts:
    """One row for each floor geom and robot geom that can collide."""

    floor: Array
    geom: Array
    pair: Array
    """The explicit pair that gives the contact its parameters, or -1 if the two geoms do."""
    dim: Array
    friction: Array
    solref: Array
    solimp: Array
    adhesion: Array

    def rows(self, chosen: Array) -> "Contacts":
        return Contacts(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @property
    def sliding(self) -> Array:
        """The coefficient that acts, which is 0 where `condim` is 1."""
        return np.where(self.dim > 1, self.friction[:, 0], 0.0)


def floor_contacts(model: mujoco.MjModel) -> Contacts:
    explicit = list(_explicit(model))
    paired = {row[:2] for row in explicit}
    mixed = [(*two, -1, *_mixed(model, *two)) for two in _colliding(model) if two not in paired]
    rows = sorted(explicit + mixed, key=lambda row: (row[1], row[0]))
    shapes = [(-1,)] * 4 + [(-1, 5), (-1, 2), (-1, 5), (-1,)]
    return Contacts(
        *(
            np.array([row[i] for row in rows], int if i < 4 else float).reshape(shape)
            for i, shape in enumerate(shapes)
        )
    )


def _explicit(model: mujoco.MjModel) -> Iterator[tuple[Any, ...]]:
    moving = parts.is_moving(model)
    for i in range(model.npair):
        two = int(model.pair_geom1[i]), int(model.pair_geom2[i])
        floor, geom = sorted(two, key=lambda one: bool(moving[one]))
        if moving[geom] and not moving[floor]:
            columns = ("dim", "friction", "solref", "solimp", "adhesion")
            yield floor, geom, i, *(getattr(model, f"pair_{name}")[i] for name in columns)


def _colliding(model: mujoco.MjModel) -> Iterator[tuple[int, int]]:
    moving, bodies = parts.is_moving(model), model.geom_bodyid
    offers = (model.geom_contype[:, None] & model.geom_conaffinity) > 0
    for floor, geom in np.argwhere((offers | offers.T) & ~moving[:, None] & moving).tolist():
        first, second = sorted(bodies[[floor, geom]].tolist())
        if (first << 16) + second not in model.exclude_signature:
            yield floor, geom


def _mixed(model: mujoco.MjModel, floor: int, geom: int) -> tuple[Any, ...]:
    """MuJoCo has several rules that mix two geoms' parameters, so it is asked on two spheres."""
    spheres, data = _two_spheres()
    spheres.opt.fricmix, spheres.opt.solmix = model.opt.fricmix, model.opt.solmix
    for name in _MIXED:
        getattr(spheres, f"geom_{name}")[:] = getattr(model, f"geom_{name}")[[floor, geom]]
    mujoco.mj_collision(spheres, data)
    found = data.contact[0]
    return found.dim, *map(np.array, (found.friction, found.solref, found.solimp, found.adhesion))


@cache
def _two_spheres() -> tuple[mujoco.MjModel, mujoco.MjData]:
    spec = mujoco.MjSpec()
    spec.worldbody.add_geom(size=[1, 0, 0])
    body = spec.worldbody.add_body(pos=[0, 0, 1])
    body.add_freejoint()
    # MuJoCo skips adhesion in a model that was compiled with none.
    body.add_geom(size=[1, 0, 0], adhesion=1)
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    return model, data
