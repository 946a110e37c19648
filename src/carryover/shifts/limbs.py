"""The shapes of bodies: their volumes, and each limb's axis, length and radius."""

from dataclasses import dataclass

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.shifts import parts
from carryover.shifts.blueprint import has_inertia_of_geoms, has_mass, rotate

_Shape = mujoco.mjtGeom
ROUND = (int(_Shape.mjGEOM_CAPSULE), int(_Shape.mjGEOM_CYLINDER))
"""Their size is a radius and a half-length along z."""
OBLONG = (int(_Shape.mjGEOM_BOX), int(_Shape.mjGEOM_ELLIPSOID))
"""Their size is three half-lengths."""
_DENSITY = 1000.0
_ALIGNED = np.cos(np.radians(30))


def geom_volumes(shapes: Array, sizes: Array) -> Array:
    """Returns each geom's volume, or NaN if its shape is not a primitive."""
    a, b, c = sizes.T
    ball, rod = 4 / 3 * np.pi * a**3, 2 * np.pi * a**2 * b
    known = {
        _Shape.mjGEOM_SPHERE: ball,
        _Shape.mjGEOM_CAPSULE: ball + rod,
        _Shape.mjGEOM_CYLINDER: rod,
        _Shape.mjGEOM_ELLIPSOID: 4 / 3 * np.pi * a * b * c,
        _Shape.mjGEOM_BOX: 8 * a * b * c,
    }
    return np.select([shapes == shape for shape in known], list(known.values()), np.nan)


def body_volumes(spec: mujoco.MjSpec) -> Array:
    """Returns for each body the total volume of its geoms that have mass, or NaN if it has none.

    A body with an <inertial> often has each shape twice, so its colliding geoms are preferred.
    """
    spec, weighed = spec.copy(), []
    for body in spec.bodies[1:]:
        solid = [geom for geom in body.geoms if has_mass(geom)]
        if not has_inertia_of_geoms(body):
            solid = [geom for geom in body.geoms if geom.contype or geom.conaffinity] or solid
        if solid:
            weighed.append(body)
            body.explicitinertial, body.ipos[0], body.fullinertia[0] = False, np.nan, np.nan
            for geom in body.geoms:
                geom.mass, geom.density = np.nan, _DENSITY if geom in solid else 0
                geom.group = geom.compiler.inertiagrouprange[0]
    for body in weighed:
        body.compiler.boundmass = 0
        if body.compiler.inertiafromgeom == mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_FALSE:
            body.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_AUTO
    model = spec.compile()
    volumes = model.body_mass / _DENSITY
    # Where the closed form agrees it is taken, as MuJoCo's sums round otherwise.
    each = geom_volumes(model.geom_type, model.geom_size)
    plain = np.bincount(model.geom_bodyid, each, model.nbody)
    volumes = np.where(np.isclose(plain, volumes, rtol=1e-12, atol=0), plain, volumes)
    return np.where(np.isin(np.arange(model.nbody), [body.id for body in weighed]), volumes, np.nan)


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
    """Returns a body's limb, or None. Its rods are chosen in `original`, before any resizing."""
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
