"""Which geoms of a body make it a limb, and that limb's axis, length and radius."""

from dataclasses import dataclass

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.envs import parts
from carryover.envs.blueprint import rotate
from carryover.envs.shapes import OBLONG, ROUND

_ALIGNED = np.cos(np.radians(30))


@dataclass(frozen=True)
class Rod:
    """A capsule, cylinder, box or ellipsoid."""

    geom: int
    along: int
    """The entry of its size that is its half-length."""
    across: list[int]
    direction: Array
    half_length: float


@dataclass(frozen=True)
class Limb:
    """A body's longest rod, and those that point within 30 degrees of it."""

    rods: list[Rod]
    axis: Array
    centre: Array
    length: float
    radius: float


def limb_of(model: mujoco.MjModel, body: int) -> Limb | None:
    geoms = np.flatnonzero((model.geom_bodyid == body) & np.isin(model.geom_type, ROUND + OBLONG))
    rods = sorted((_rod(model, geom) for geom in geoms.tolist()), key=lambda rod: -rod.half_length)
    if not rods:
        return None
    main, centre = rods[0], model.geom_pos[rods[0].geom]
    rods = [rod for rod in rods if abs(rod.direction @ main.direction) > _ALIGNED]
    radius = float(model.geom_size[main.geom, main.across].min())
    ends = np.array(
        [
            model.geom_pos[rod.geom] + side * rod.half_length * rod.direction
            for rod in rods
            for side in (-1, 1)
        ]
    )
    reach = ends @ main.direction
    if np.ptp(reach) < 2 * main.half_length + 1e-9:
        return Limb(rods, main.direction, centre, 2 * main.half_length, radius)
    # A bent limb runs from one end to the other. Rods side by side share their ends.
    first, last = (ends[abs(reach - end) < 1e-9].mean(axis=0) for end in (min(reach), max(reach)))
    is_straight = all(abs(rod.direction @ main.direction) > 1 - 1e-9 for rod in rods)
    length = float(np.ptp(reach) if is_straight else np.linalg.norm(last - first))
    axis = main.direction if is_straight else (last - first) / length
    return Limb(rods, axis, (first + last) / 2, length, radius)


def measure(model: mujoco.MjModel, size: str) -> Array:
    """The `length` or `radius` of each body; NaN for one that is no limb."""
    return np.array([getattr(limb_of(model, body), size, np.nan) for body in range(model.nbody)])


def limbs(model: mujoco.MjModel) -> parts.Parts:
    return {name: ids for name, ids in parts.bodies(model).items() if limb_of(model, ids[0])}


def _rod(model: mujoco.MjModel, geom: int) -> Rod:
    size = model.geom_size[geom]
    if model.geom_type[geom] in ROUND:
        along, across, axis = 1, [0], 2
    else:
        # Of equal sides, the last: limbs mostly hang along z.
        along = axis = 2 - int(size[::-1].argmax())
        across = [side for side in range(3) if side != along]
    direction = rotate(np.eye(3)[axis], model.geom_quat[geom])
    return Rod(geom, along, across, direction, float(size[along]))
