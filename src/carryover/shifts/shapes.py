"""The volumes of geoms and bodies."""

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.shifts.blueprint import has_inertia_of_geoms, has_mass

_Shape = mujoco.mjtGeom
ROUND = (int(_Shape.mjGEOM_CAPSULE), int(_Shape.mjGEOM_CYLINDER))
"""Their size is a radius and a half-length along z."""
OBLONG = (int(_Shape.mjGEOM_BOX), int(_Shape.mjGEOM_ELLIPSOID))
"""Their size is three half-lengths."""
_DENSITY = 1000.0


def geom_volumes(shapes: Array, sizes: Array) -> Array:
    """NaN for a shape that is no primitive."""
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
    """Per body, the volume of its geoms that have mass, or NaN. MuJoCo weighs them at one density.

    A body with an <inertial> often has each shape twice, so there those that collide come first.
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
