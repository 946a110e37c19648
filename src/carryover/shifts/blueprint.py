"""A model's file in editable form, for the shifts that need the model compiled again."""

from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import mujoco
import numpy as np

from carryover.arrays import Array

# What shifts edit in a compiled model, and what the compiler would derive anew from the masses.
_KEPT = {
    "dof": ("damping", "dampingpoly", "armature", "frictionloss"),
    "jnt": ("stiffness", "stiffnesspoly", "range", "limited", "actfrcrange"),
    "actuator": ("gear", "gainprm", "biasprm", "damping", "dampingpoly", "armature", "lengthrange"),
    "geom": ("friction",),
}

Origin: TypeAlias = str | mujoco.MjSpec
"""What a model was compiled from: a file's path, or a spec."""


class Blueprint:
    """`spec` has every position relative to its body, and is read only if a shift needs it."""

    def __init__(self, origin: Origin, original: mujoco.MjModel) -> None:
        self._origin, self.original = origin, original

    @cached_property
    def spec(self) -> mujoco.MjSpec:
        origin = self._origin
        spec = read_spec(origin)[0] if isinstance(origin, str) else origin.copy()
        _flatten(spec, spec.compile())
        self._compiled = spec.compile()
        return spec

    @cached_property
    def geoms(self) -> dict[int, Any]:
        return {geom.id: geom for geom in self.spec.geoms}

    @cached_property
    def bodies(self) -> dict[int, Any]:
        return {body.id: body for body in self.spec.bodies}

    def rebuilt(self, model: mujoco.MjModel) -> mujoco.MjModel:
        """The spec as it now is, with the shifts that `model` was given since it was compiled."""
        after, before = self.spec.compile(), self._compiled
        self._compiled = self.spec.compile()
        density = np.divide(
            model.body_mass, before.body_mass, out=np.ones(model.nbody), where=before.body_mass > 0
        )
        after.body_mass *= density
        after.body_inertia *= density[:, None]
        after.opt.gravity[:] = model.opt.gravity
        after.key_qpos[:] = model.key_qpos + after.qpos0 - model.qpos0
        for field in (f"{kind}_{name}" for kind, names in _KEPT.items() for name in names):
            getattr(after, field)[:] = getattr(model, field)
        old = set(_pairs(model))
        kept = [i for i, pair in enumerate(_pairs(after)) if pair in old]
        for field in ("pair_dim", "pair_friction", "pair_solref", "pair_solimp"):
            getattr(after, field)[kept] = getattr(model, field)
        return after


def rotate(vector: Array, quaternion: Array) -> Array:
    rotated = np.empty(3)
    mujoco.mju_rotVecQuat(rotated, vector, quaternion)
    return rotated


def read_spec(path: str) -> tuple[mujoco.MjSpec, float]:
    """The file without its `settotalmass`, which MuJoCo deprecates, and that mass or -1."""
    if Path(path).suffix == ".xml":
        spec = mujoco.MjSpec.from_file(path)
    else:
        # Unlike MjModel, MjSpec knows MJCF only by that ending.
        name = f"{path}.xml"
        spec = mujoco.MjSpec.from_file(name, include={name: Path(path).read_bytes()})
    mass, spec.compiler.settotalmass = spec.compiler.settotalmass, -1
    return spec, mass


def with_total_mass(spec: mujoco.MjSpec, mass: float) -> mujoco.MjSpec:
    """What `read_spec` gives, as one spec that compiles to the file's model."""
    if mass > 0:
        mujoco.mj_setTotalmass(scaled := spec.compile(), mass)
        # Compiling again derives all that depends on the masses, as mj_setConst does not.
        state_inertias(spec, scaled)
    return spec


def state_inertias(spec: mujoco.MjSpec, model: mujoco.MjModel) -> None:
    """Give each body of a compiled `spec` an <inertial> with its mass and inertia in `model`."""
    spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_AUTO
    for body in spec.bodies[1:]:
        body.explicitinertial, body.fullinertia[0] = True, np.nan
        body.ialt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT
        for field in ("mass", "inertia", "ipos", "iquat"):
            setattr(body, field, getattr(model, f"body_{field}")[body.id])


def _pairs(model: mujoco.MjModel) -> list[tuple[int, int]]:
    return list(zip(model.pair_geom1.tolist(), model.pair_geom2.tolist(), strict=True))


def _flatten(spec: mujoco.MjSpec, model: mujoco.MjModel) -> None:
    """Replace `fromto`, frames and fitted shapes by what they compiled to, and name each geom."""
    # Adding a frame resets every id in the spec, so they are all read first.
    bodies, sites, geoms = (
        {element.id: element for element in kind}
        for kind in (spec.bodies[1:], spec.sites, spec.geoms)
    )
    for at, body in bodies.items():
        body.pos = model.body_pos[at]
        if body.frame:
            _place(body, model.body_pos[at], model.body_quat[at])
    for at, site in sites.items():
        site.fromto[0], site.size = np.nan, model.site_size[at]
        _place(site, model.site_pos[at], model.site_quat[at])
    for at, geom in geoms.items():
        geom.name = geom.name or f"geom{at}"
        position, turn = model.geom_pos[at].copy(), model.geom_quat[at].copy()
        if geom.type in (mujoco.mjtGeom.mjGEOM_MESH, mujoco.mjtGeom.mjGEOM_SDF):
            # The compiler adds the mesh's own centre and principal axes.
            mesh = model.geom_dataid[at]
            mujoco.mju_mulQuat(turn, turn.copy(), model.mesh_quat[mesh] * [1, -1, -1, -1])
            position -= rotate(model.mesh_pos[mesh], turn)
        else:
            geom.fromto[0], geom.size, geom.meshname = np.nan, model.geom_size[at], ""
        _place(geom, position, turn)


def _place(element: Any, position: Array, turn: Array) -> None:
    if element.frame:
        element.set_frame(element.parent.add_frame())
    element.alt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT
    element.pos, element.quat = position, turn
