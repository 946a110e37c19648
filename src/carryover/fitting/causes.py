"""The changes that a fit chooses among: one parameter, or several that have one cause."""

from collections.abc import Iterator

import numpy as np

from carryover.arrays import Array
from carryover.envs.physics import JOINT_FIELDS, Physics

_SHARE_OF_ROD = 0.85
"""Roughly the part of a limb's mass and radius of gyration that follows its length."""


def causes(physics: Physics) -> Array:
    """A column for each, of its change to every parameter. The single parameters come first."""
    shared = [column for column in _shared(physics) if np.count_nonzero(column) > 1]
    return np.column_stack([np.eye(physics.size), *shared])


def _shared(physics: Physics) -> Iterator[Array]:
    quantities, relative = physics.quantities, physics.source / physics.units
    for quantity in ("mass", "gear", *JOINT_FIELDS):
        chosen = quantities == quantity
        yield chosen * (relative if relative[chosen].any() else 1.0)
    yield (quantities == "friction") * 1.0
    for body in physics.limbs:
        yield _longer(physics, body) / physics.units / 3


def _longer(physics: Physics, body: int) -> Array:
    """A limb of twice the length and the same density, with what it carries."""
    model, change = physics.base, np.zeros(physics.size)
    centres, positions = np.zeros((2, model.nbody, 3))
    centres[body] = physics.along(body, model.body_ipos[body])
    children = model.body_parentid == body
    positions[children] = physics.along(body, model.body_pos[children])
    for quantity, moves in (("centre_of_mass", centres), ("position", positions)):
        chosen = physics.quantities == quantity
        change[chosen] = moves.flat[physics.places[chosen]]
    shares = {"length": 1.0, "mass": _SHARE_OF_ROD, "gyration_radius": _SHARE_OF_ROD}
    for quantity, share in shares.items():
        chosen = (physics.quantities == quantity) & (physics.places == body)
        change[chosen] = share * physics.source[chosen]
    return np.where(abs(change) > 1e-9, change, 0.0)
