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
    moving = parts.is_moving(model)
    return _contacts(model, ~moving[:, None] & moving)


def all_contacts(model: mujoco.MjModel) -> Contacts:
    """Returns all contacts that can form. Within the robot, `floor` is just the other geom."""
    return _contacts(model, ~np.tri(model.ngeom, dtype=bool))


def set_pairs(model: mujoco.MjModel, contacts: Contacts) -> None:
    """Writes the values of `contacts`, which are explicit pairs, into the model."""
    for name in ("dim", "friction", "solref", "solimp"):
        getattr(model, f"pair_{name}")[contacts.pair] = getattr(contacts, name)


def _contacts(model: mujoco.MjModel, chosen: Array) -> Contacts:
    """Returns the contacts that can form between the pairs of geoms in the mask `chosen`."""
    explicit = list(_explicit(model, chosen))
    paired = {row[:2] for row in explicit}
    unpaired = (two for two in _colliding(model, chosen) if two not in paired)
    mixed = [(*two, -1, *_mixed(model, *two)) for two in unpaired]
    rows = sorted(explicit + mixed, key=lambda row: (row[1], row[0]))
    shapes = [(-1,)] * 4 + [(-1, 5), (-1, 2), (-1, 5), (-1,)]
    return Contacts(
        *(
            np.array([row[i] for row in rows], int if i < 4 else float).reshape(shape)
            for i, shape in enumerate(shapes)
        )
    )


def _explicit(model: mujoco.MjModel, chosen: Array) -> Iterator[tuple[Any, ...]]:
    columns = ("dim", "friction", "solref", "solimp", "adhesion")
    for i in range(model.npair):
        two = int(model.pair_geom1[i]), int(model.pair_geom2[i])
        for floor, geom in (two, two[::-1]):
            if chosen[floor, geom]:
                yield floor, geom, i, *(getattr(model, f"pair_{name}")[i] for name in columns)


def _colliding(model: mujoco.MjModel, chosen: Array) -> Iterator[tuple[int, int]]:
    """Yields the `chosen` pairs of geoms that can collide (see MuJoCo's "Collision detection")."""
    bodies, moving = model.geom_bodyid, parts.is_moving(model)
    welds = model.body_weldid[bodies]
    offers = (model.geom_contype[:, None] & model.geom_conaffinity) > 0
    is_child = (model.body_weldid[model.body_parentid[welds]][:, None] == welds) & (welds > 0)
    is_child &= not model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_FILTERPARENT
    is_apart = (welds[:, None] != welds) & ~is_child & ~is_child.T & (moving[:, None] | moving)
    for floor, geom in np.argwhere((offers | offers.T) & is_apart & chosen).tolist():
        first, second = sorted(bodies[[floor, geom]].tolist())
        if (first << 16) + second not in model.exclude_signature:
            yield floor, geom


def _mixed(model: mujoco.MjModel, floor: int, geom: int) -> tuple[Any, ...]:
    """Returns the parameters of two geoms' contact, by letting MuJoCo collide two spheres."""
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
