"""A model's file in editable form, and whether compiling it again changes the model's physics."""

import copy
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeAlias

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError

_KEPT = {
    "dof": ("damping", "dampingpoly", "armature", "frictionloss"),
    "jnt": ("stiffness", "stiffnesspoly", "range", "limited", "actfrcrange"),
    "actuator": ("gear", "gainprm", "biasprm", "damping", "dampingpoly", "armature", "lengthrange"),
    "geom": ("friction",),
}
"""What shifts edit in a compiled model."""
_DERIVED = ("dof_damping", "jnt_stiffness", "actuator_biasprm", "actuator_lengthrange")
"""The edited values that the compiler may also derive, as from `springdamper` and `dampratio`."""
_SKIPPED = (
    ("geoms", "priority", "geom_priority"),
    ("geoms", "condim", "geom_condim"),
    ("pairs", "condim", "pair_dim"),
    ("joints", "limited", "jnt_limited"),
    ("joints", "actfrcrange", "jnt_actfrcrange"),
    ("actuators", "forcelimited", "actuator_forcelimited"),
)
"""What shifts and fits edit, and MuJoCo's `copy_back` does not copy."""
_FromGeom = mujoco.mjtInertiaFromGeom

Origin: TypeAlias = str | mujoco.MjSpec
"""What a model was compiled from: a file's path, or a spec."""
OPTIONS = tuple(name for name in dir(mujoco.MjOption) if not name.startswith("_"))
_KINDS = (
    *("qpos", "key_", "body_", "jnt_", "dof_", "geom_", "site_", "hfield_"),
    *("pair_", "exclude_", "eq_", "tendon_", "wrap_", "actuator_"),
)
_IGNORED = (
    # What `mj_setConst` derives, shortcuts, and what is only drawn.
    *("invweight0", "M0", "subtreemass", "acc0", "length0", "dof_length", "aabb", "rbound"),
    *("sameframe", "simple", "simplenum", "bvhadr", "bvhnum", "pathadr"),
    *("rgba", "matid", "dataid"),
)
_TOLERANCE = 1e-6
"""Meshes are stored in single precision."""


class Blueprint:
    """A model's file as an editable `spec`, which is loaded only if a shift needs it."""

    def __init__(self, origin: Origin, original: mujoco.MjModel) -> None:
        self._origin, self.original = origin, original

    @cached_property
    def spec(self) -> mujoco.MjSpec:
        spec, self._total_mass = read_spec(self._origin)
        self._compiled = spec.compile()
        return spec

    @cached_property
    def geoms(self) -> dict[int, Any]:
        """The spec's geoms by id. Read it before adding to the spec, which resets all ids."""
        return {geom.id: geom for geom in self.spec.geoms}

    @cached_property
    def bodies(self) -> dict[int, Any]:
        return {body.id: body for body in self.spec.bodies}

    def rebuilt(self, model: mujoco.MjModel) -> mujoco.MjModel:
        """Compiles the current spec, and copies onto it the shifts that `model` already has.

        Raises InputError if compiling again would lose some other change to `model`.
        """
        after, before = self.spec.compile(), self._compiled
        self._compiled = copy.copy(after)
        density = np.divide(
            model.body_mass, before.body_mass, out=np.ones(model.nbody), where=before.body_mass > 0
        )
        if lost := differences(model, _with_shifts(before, model, density)):
            raise InputError(
                "this shift compiles the model's file again, and that would also change its "
                f"{', '.join(lost)}. If your code sets these after loading, put them in the file"
            )
        return _with_shifts(after, model, density)

    def as_if_edited(self, model: mujoco.MjModel, edit: Callable[[], None]) -> mujoco.MjModel:
        """Calls `edit` and returns `rebuilt(model)`, with the values that MuJoCo derives updated.

        A file with `settotalmass` keeps its total mass. A value that an earlier shift set stays.
        """
        old = _with_total_mass(self.spec.copy(), self._total_mass)
        edit()
        new = _with_total_mass(self.spec.copy(), self._total_mass)
        after = self.rebuilt(model)
        if self._total_mass > 0:
            mujoco.mj_setTotalmass(after, model.body_mass.sum())
        for field in _DERIVED:
            values, was, now = (getattr(each, field) for each in (after, old, new))
            np.copyto(values, now, where=np.isclose(values, was, rtol=1e-9, atol=0) & (was != now))
        return after


def rotate(vector: Array, quaternion: Array) -> Array:
    rotated = np.empty(3)
    mujoco.mju_rotVecQuat(rotated, vector, quaternion)
    return rotated


def embed_mesh(model: mujoco.MjModel, at: int, mesh: Any, vertices: Array, faces: Any) -> None:
    """Replaces the file of a spec's `mesh` by `vertices` of its compiled form, number `at`."""
    # The compiler has moved them to the mesh's centre and principal axes.
    axes = np.array([rotate(axis, model.mesh_quat[at]) for axis in np.eye(3)])
    mesh.name, mesh.file, mesh.content_type = model.mesh(at).name, "", ""
    mesh.uservert, mesh.userface = (vertices @ axes + model.mesh_pos[at]).ravel().tolist(), faces
    mesh.scale, mesh.refpos, mesh.refquat = [1, 1, 1], [0, 0, 0], [1, 0, 0, 0]


def read_spec(origin: Origin) -> tuple[mujoco.MjSpec, float]:
    """Returns a new spec without the deprecated `settotalmass`, and that setting's value or -1."""
    if not isinstance(origin, str):
        spec = origin.copy()
    elif Path(origin).suffix == ".xml":
        spec = mujoco.MjSpec.from_file(origin)
    else:
        # Unlike MjModel, MjSpec knows MJCF only by that ending.
        name = f"{origin}.xml"
        spec = mujoco.MjSpec.from_file(name, include={name: Path(origin).read_bytes()})
    mass, spec.compiler.settotalmass = spec.compiler.settotalmass, -1
    return spec, mass


def compiled(origin: Origin) -> mujoco.MjModel:
    """The model that MuJoCo compiles, without its warning about `settotalmass`."""
    return _with_total_mass(*read_spec(origin))


def _with_total_mass(spec: mujoco.MjSpec, mass: float) -> mujoco.MjModel:
    if mass > 0:
        _allow_inertials(spec)
        mujoco.mj_setTotalmass(scaled := spec.compile(), mass)
        # Compiling again derives all that depends on the masses, as mj_setConst does not.
        spec.copy_back(scaled)
    return spec.compile()


def has_inertia_of_geoms(body: Any) -> bool:
    """Whether a body of a spec gets its mass from its geoms, and not from an <inertial>."""
    always = body.compiler.inertiafromgeom == _FromGeom.mjINERTIAFROMGEOM_TRUE
    return bool(always or not body.explicitinertial)


def has_mass(geom: Any) -> bool:
    """Whether a geom of a spec counts, if its body gets its mass from its geoms."""
    first, last = geom.compiler.inertiagrouprange
    weighs = geom.density > 0 if np.isnan(geom.mass) else geom.mass > 0
    return bool(weighs and first <= geom.group <= last)


def write_values(model: mujoco.MjModel, spec: mujoco.MjSpec) -> None:
    """Edits `spec` so that it compiles to `model`, which must have the same parts.

    Each body gets an <inertial>.
    """
    _allow_inertials(spec)
    for body in spec.bodies[1:]:
        spec.adopt_inertial(body)
    for compiler in (body.compiler for body in spec.bodies):
        # These have done their work. They would undo edits, and attached models have their own.
        compiler.inertiafromgeom = _FromGeom.mjINERTIAFROMGEOM_AUTO
        compiler.inertiagrouprange = [0, 5]
        compiler.boundmass = compiler.boundinertia = compiler.balanceinertia = False
    as_it_was = spec.compile()
    for actuator in spec.actuators:
        # `copy_back` would switch off the limits of a range that it stops inheriting.
        if actuator.inheritrange and actuator.dyntype != mujoco.mjtDyn.mjDYN_INTEGRATOR:
            controls = model.actuator_ctrlrange[model.actuator_ctrladr[actuator.id]]
            actuator.inheritrange, actuator.ctrlrange = 0, controls
    # The second round pins what the compiler derived anew from the first, such as a servo's kd.
    for _ in range(2):
        recompiled = spec.compile()
        for field in physical_fields():
            wanted, present = getattr(model, field), getattr(recompiled, field)
            if wanted.dtype.kind == "f":
                np.copyto(present, wanted, where=~np.isclose(present, wanted, 1e-13, 1e-15))
        _copy_options(model, recompiled)
        spec.copy_back(recompiled)
    for kind, attribute, field in _SKIPPED:
        for element in getattr(spec, kind):
            wanted = getattr(model, field)[element.id]
            present = getattr(as_it_was, field)[element.id]
            if wanted.ndim:
                # By a factor, as a <frame> may scale what is written.
                is_set = present != 0
                getattr(element, attribute)[is_set] *= wanted[is_set] / present[is_set]
            elif wanted != present:
                setattr(element, attribute, int(wanted))


def _allow_inertials(spec: mujoco.MjSpec) -> None:
    """Turn `inertiafromgeom="true"` off, also in attached models, and keep every mass."""
    always = _FromGeom.mjINERTIAFROMGEOM_TRUE
    for body in [body for body in spec.bodies if body.compiler.inertiafromgeom == always]:
        body.compiler.inertiafromgeom = _FromGeom.mjINERTIAFROMGEOM_AUTO
        if body.explicitinertial and any(map(has_mass, body.geoms)):
            body.explicitinertial, body.ipos[0], body.fullinertia[0] = False, np.nan, np.nan


def _with_shifts(fresh: mujoco.MjModel, model: mujoco.MjModel, density: Array) -> mujoco.MjModel:
    """Copies the values that shifts may have edited from `model` into `fresh`, and returns it."""
    fresh.body_mass *= density
    fresh.body_inertia *= density[:, None]
    _copy_options(model, fresh)
    for field in (f"{kind}_{name}" for kind, names in _KEPT.items() for name in names):
        getattr(fresh, field)[:] = getattr(model, field)
    old = set(pairs_of(model))
    kept = [i for i, pair in enumerate(pairs_of(fresh)) if pair in old]
    for name in ("dim", "friction", "solref", "solimp", "margin", "gap", "adhesion"):
        getattr(fresh, f"pair_{name}")[kept] = getattr(model, f"pair_{name}")
    return fresh


def _copy_options(model: mujoco.MjModel, to: mujoco.MjModel) -> None:
    for name in OPTIONS:
        setattr(to.opt, name, getattr(model.opt, name))


def pairs_of(model: mujoco.MjModel) -> list[tuple[int, int]]:
    """Returns the two geom ids of each explicit contact <pair>."""
    return list(zip(model.pair_geom1.tolist(), model.pair_geom2.tolist(), strict=True))


@cache
def physical_fields() -> tuple[str, ...]:
    """The names of the arrays of an `MjModel` that state its physics."""
    names = dir(mujoco.MjModel)
    return tuple(n for n in names if n.startswith(_KINDS) and not n.endswith(_IGNORED))


def differences(one: mujoco.MjModel, other: mujoco.MjModel) -> list[str]:
    """The names of the options and arrays that differ by more than rounding."""
    ours, theirs = _values(one), _values(other)
    return [name for name in ours if not _is_close(ours[name], theirs[name])]


def _values(model: mujoco.MjModel) -> dict[str, Array]:
    """Returns the model's physical arrays and options by name, for comparing two models.

    Rotations and inertias are matrices, since different quaternions can mean the same rotation.
    """
    values = {name: getattr(model, name) for name in physical_fields()}
    values |= {name: np.asarray(getattr(model.opt, name)) for name in OPTIONS}
    for name in ("body_quat", "geom_quat", "site_quat"):
        values[name] = _matrices(values[name])
    axes = _matrices(values.pop("body_iquat"))
    values["body_inertia"] = axes * model.body_inertia[:, None] @ axes.transpose(0, 2, 1)
    # A mesh is turned onto its principal axes, and a symmetric one has many of those.
    is_primitive = model.geom_type != mujoco.mjtGeom.mjGEOM_MESH
    return values | {name: values[name][is_primitive] for name in ("geom_quat", "geom_size")}


def _matrices(quaternions: Array) -> Array:
    matrices = np.empty((len(quaternions), 9))
    for matrix, quaternion in zip(matrices, quaternions, strict=True):
        mujoco.mju_quat2Mat(matrix, quaternion)
    return matrices.reshape(-1, 3, 3)


def _is_close(one: Array, other: Array) -> bool:
    if one.shape != other.shape or one.tobytes() == other.tobytes():
        return one.shape == other.shape
    scale = min(abs(one.astype(float)).max(), 1.0)
    return np.allclose(one, other, rtol=_TOLERANCE, atol=_TOLERANCE * scale + 1e-12)
