"""The sliding friction that acts between the floor and a geom."""

from collections.abc import Mapping

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.envs import parts
from carryover.errors import InputError


def contact_friction(model: mujoco.MjModel) -> Array:
    """Per geom. MuJoCo takes the larger of two coefficients, unless one geom has priority."""
    own, floor = model.geom_friction[:, 0], parts.floor(model)
    if floor is None:
        return np.zeros(model.ngeom)
    lead = model.geom_priority - model.geom_priority[floor]
    acting: Array = np.select([lead > 0, lead < 0], [own, own[floor]], np.maximum(own, own[floor]))
    return acting


def set_contact_friction(model: mujoco.MjModel, values: Mapping[int, float]) -> None:
    """Lower the floor's coefficient if need be, and let the other geoms keep what acts on them.

    Giving a geom priority instead would also impose its `condim` and softness on the contact,
    and Hopper's geoms, whose `condim` is 1, would have no friction at all.
    """
    floor = parts.floor(model)
    if floor is None:
        raise InputError("this robot has no floor, so no friction acts on it")
    own, wanted = model.geom_friction[:, 0], contact_friction(model)
    chosen = list(values)
    wanted[chosen] = own[chosen] = list(values.values())
    lowest = min(values.values())
    if lowest < own[floor] or (model.geom_priority[chosen] < model.geom_priority[floor]).any():
        own[:] = np.where(model.geom_bodyid > 0, wanted, own)
        own[floor] = lowest
