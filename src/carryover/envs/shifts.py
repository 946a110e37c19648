"""Applying a shift to a compiled model."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.envs import friction, limbs, parts
from carryover.errors import InputError
from carryover.study.shift import Amount, Shift, apply_amount


@dataclass(frozen=True)
class Quantity:
    """A physical quantity that a model has once per named part."""

    part: str
    parts: Callable[[mujoco.MjModel], parts.Parts]
    read: Callable[[mujoco.MjModel], Array | Mapping[int, float]]


def volumes(model: mujoco.MjModel) -> Array:
    """Each body's volume; NaN for one with a geom that is no primitive."""
    a, b, c = model.geom_size.T
    ball, rod = 4 / 3 * np.pi * a**3, 2 * np.pi * a**2 * b
    shapes = {
        mujoco.mjtGeom.mjGEOM_SPHERE: ball,
        mujoco.mjtGeom.mjGEOM_CAPSULE: ball + rod,
        mujoco.mjtGeom.mjGEOM_CYLINDER: rod,
        mujoco.mjtGeom.mjGEOM_ELLIPSOID: 4 / 3 * np.pi * a * b * c,
        mujoco.mjtGeom.mjGEOM_BOX: 8 * a * b * c,
    }
    each = np.select([model.geom_type == shape for shape in shapes], list(shapes.values()), np.nan)
    total = np.bincount(model.geom_bodyid, each, model.nbody)
    return np.where(total > 0, total, np.nan)


def _whole(model: mujoco.MjModel) -> parts.Parts:
    return {"": [0]}


QUANTITIES = {
    "length": Quantity("limb", limbs.limbs, limbs.lengths),
    "gravity": Quantity("", _whole, lambda model: model.opt.gravity[2:]),
    "density": Quantity("body", parts.bodies, lambda model: model.body_mass / volumes(model)),
    "mass": Quantity("body", parts.bodies, lambda model: model.body_mass),
    "total_mass": Quantity("", _whole, lambda model: model.body_mass.sum(keepdims=True)),
    "damping": Quantity("joint", parts.joints, lambda model: model.dof_damping),
    "gear": Quantity("joint with a motor", parts.motors, lambda model: model.actuator_gear[:, 0]),
    "geom_friction": Quantity("geom", parts.geoms, lambda model: model.geom_friction[:, 0]),
    "contact_friction": Quantity(
        "geom of the robot", parts.moving_geoms, friction.contact_friction
    ),
}


def amounts_of(shift: Shift, field: str) -> dict[str, Amount]:
    amounts: dict[str, Amount] | Amount | None = getattr(shift, field)
    if amounts is None:
        return {}
    return amounts if isinstance(amounts, dict) else {"": amounts}


def apply_shifts(model: mujoco.MjModel, path: str, shifts: Iterable[Shift]) -> mujoco.MjModel:
    """Shift `model`, which was compiled from `path`. Use the result: it may be a new model."""
    for shift in shifts:
        for field in QUANTITIES:
            if amounts := amounts_of(shift, field):
                try:
                    model = _apply(model, path, field, amounts)
                except InputError as error:
                    raise InputError(str(error), (field, *error.setting)) from None
        mujoco.mj_setConst(model, mujoco.MjData(model))
    return model


def _apply(
    model: mujoco.MjModel, path: str, field: str, amounts: Mapping[str, Amount]
) -> mujoco.MjModel:
    quantity = QUANTITIES[field]
    present = quantity.read(model)
    chosen = parts.select(quantity.parts(model), amounts, quantity.part)
    wanted = {i: apply_amount(amount, float(present[i])) for i, amount in chosen.items()}
    if not np.isfinite(list(wanted.values())).all():
        hint = "Its bodies' volumes are unknown: shift `mass`" if field == "density" else "Lower it"
        raise InputError(f"this gives no finite value. {hint}")
    if field == "length":
        return limbs.with_lengths(model, path, wanted)
    if field == "contact_friction":
        friction.set_contact_friction(model, wanted)
    elif field in ("density", "mass", "total_mass"):
        factors = {i: value / present[i] for i, value in wanted.items()}
        for body, factor in factors.items():
            where = slice(None) if field == "total_mass" else body
            model.body_mass[where] *= factor
            model.body_inertia[where] *= factor
    else:
        np.asarray(present)[list(wanted)] = list(wanted.values())
    return model
