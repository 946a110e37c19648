"""Which geoms of a body make it a limb, and that limb's axis, length and radius."""

from dataclasses import dataclass

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.shifts import parts
from carryover.shifts.blueprint import rotate
from carryover.shifts.shapes import OBLONG, ROUND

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


def limb_of(model: mujoco.MjModel, body: int, original: mujoco.MjModel) -> Limb | None:
    """The rods are chosen in `original`, so that a limb stays the same one when it is shortened."""
    geoms = np.flatnonzero((model.geom_bodyid == body) & np.isin(model.geom_type, ROUND + OBLONG))
    rods = [_rod(original, geom, original) for geom in geoms.tolist()]
    rods.sort(key=lambda rod: -rod.half_length)
    aligned = (rod.geom for rod in rods if abs(rod.direction @ rods[0].direction) > _ALIGNED)
    rods = [_rod(model, geom, original) for geom in aligned]
    if not rods:
        return None
    main, centre = rods[0], model.geom_pos[rods[0].geom]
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


def measure(model: mujoco.MjModel, size: str, original: mujoco.MjModel | None = None) -> Array:
    """The `length` or `radius` of each body; NaN for one that is no limb."""
    fields = ("geom_bodyid", "geom_type")
    if not original or not all(
        np.array_equal(getattr(model, f), getattr(original, f)) for f in fields
    ):
        original = model
    found = (limb_of(model, body, original) for body in range(model.nbody))
    return np.array([getattr(limb, size, np.nan) for limb in found])


def limbs(model: mujoco.MjModel) -> parts.Parts:
    with_rod = model.geom_bodyid[np.isin(model.geom_type, ROUND + OBLONG)]
    return {name: ids for name, ids in parts.bodies(model).items() if ids[0] in with_rod}


def _rod(model: mujoco.MjModel, geom: int, original: mujoco.MjModel) -> Rod:
    size = model.geom_size[geom]
    if model.geom_type[geom] in ROUND:
        along, across, axis = 1, [0], 2
    else:
        # Of equal sides, the last: limbs mostly hang along z.
        along = axis = 2 - int(original.geom_size[geom, ::-1].argmax())
        across = [side for side in range(3) if side != along]
    direction = rotate(np.eye(3)[axis], model.geom_quat[geom])
    return Rod(geom, along, across, direction, float(size[along]))
