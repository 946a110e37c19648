"""Geoms and bodies put in other places, as by an edit to the model's file.

So the numbers count from the <frame> that the element is in, if it is in one.
"""

from collections.abc import Mapping, Sequence

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.shifts import parts
from carryover.shifts.blueprint import Blueprint, rotate
from carryover.shifts.limbs import ROUND


def round_geoms(model: mujoco.MjModel) -> parts.Parts:
    geoms = parts.geoms(model)
    return {name: ids for name, ids in geoms.items() if model.geom_type[ids[0]] in ROUND}


def ends(model: mujoco.MjModel) -> Array:
    """Each geom's `fromto`. MuJoCo points a geom's z axis at the first of its two ends."""
    axes = np.array([rotate(np.eye(3)[2], turn) for turn in model.geom_quat]).reshape(-1, 3)
    half = model.geom_size[:, 1:2] * axes
    return np.hstack([model.geom_pos + half, model.geom_pos - half])


def with_ends(
    model: mujoco.MjModel, blueprint: Blueprint, wanted: Mapping[int, Sequence[float]]
) -> mujoco.MjModel:
    def edit() -> None:
        for index, fromto in wanted.items():
            geom, (first, second) = blueprint.geoms[index], np.reshape(fromto, (2, 3))
            if geom.meshname:
                geom.size, geom.meshname = model.geom_size[index], ""
            geom.fromto[0], geom.alt.type = np.nan, mujoco.mjtOrientation.mjORIENTATION_QUAT
            geom.pos, geom.size[1] = (first + second) / 2, np.linalg.norm(first - second) / 2
            mujoco.mju_quatZ2Vec(geom.quat, first - second)

    return blueprint.as_if_edited(model, edit)


def with_positions(
    model: mujoco.MjModel, blueprint: Blueprint, wanted: Mapping[int, Sequence[float]]
) -> mujoco.MjModel:
    def edit() -> None:
        for index, position in wanted.items():
            blueprint.bodies[index].pos = position

    return blueprint.as_if_edited(model, edit)
