"""Applying a shift to a compiled model.

A change of mass keeps the gains and springs that MuJoCo derived from the old mass (`dampratio`,
`springdamper`). A narrower `joint_range` keeps the range of the actions. A body's `density` is the
mean over its geoms that have mass.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.shifts import friction, limbs, motors, parts, placing
from carryover.shifts.blueprint import Blueprint, Origin
from carryover.shifts.limbs import body_volumes
from carryover.shifts.resizing import resized
from carryover.shifts.settings import Amount, Limits, Shift, apply_amount


@dataclass(frozen=True)
class Quantity:
    """A physical quantity that a model has once per named part."""

    part: str
    parts: Callable[[mujoco.MjModel], parts.Parts]
    read: Callable[[mujoco.MjModel], Array]
    """`values_of` completes it, where a compiled model does not tell all."""
    entries: tuple[str, ...] = ("",)
    """The names of its numbers, if a part has several."""


def _whole(model: mujoco.MjModel) -> parts.Parts:
    return {"": [0]}


def _servos(model: mujoco.MjModel) -> parts.Parts:
    servos = set(motors.servos(model).tolist())
    found = {name: [i for i in ids if i in servos] for name, ids in parts.motors(model).items()}
    return {name: ids for name, ids in found.items() if ids}


_LIMB = "body with a capsule, cylinder, box or ellipsoid"
_DOFS = parts.degrees_of_freedom
QUANTITIES = {
    "length": Quantity(_LIMB, limbs.limbs, partial(limbs.measure, size="length")),
    "radius": Quantity(_LIMB, limbs.limbs, partial(limbs.measure, size="radius")),
    "geom_fromto": Quantity(
        "capsule or cylinder",
        placing.round_geoms,
        placing.ends,
        ("x1", "y1", "z1", "x2", "y2", "z2"),
    ),
    "body_pos": Quantity("body", parts.bodies, lambda model: model.body_pos, ("x", "y", "z")),
    "gravity": Quantity("", _whole, lambda model: model.opt.gravity[2:]),
    "density": Quantity("body", parts.bodies, lambda model: model.body_mass),
    "mass": Quantity("body", parts.bodies, lambda model: model.body_mass),
    "total_mass": Quantity("", _whole, lambda model: model.body_mass.sum(keepdims=True)),
    "damping": Quantity("joint", _DOFS, lambda model: model.dof_damping),
    "armature": Quantity("joint", _DOFS, lambda model: model.dof_armature),
    "stiffness": Quantity("joint", parts.joints, lambda model: model.jnt_stiffness),
    "friction_loss": Quantity("joint", _DOFS, lambda model: model.dof_frictionloss),
    "joint_range": Quantity("joint", parts.joints, parts.limits, ("low", "high")),
    "gear": Quantity("joint with a motor", parts.motors, motors.gears),
    "kp": Quantity("joint with a servo", _servos, lambda model: motors.gains(model)[0]),
    "kd": Quantity("joint with a servo", _servos, lambda model: motors.gains(model)[1]),
    "geom_friction": Quantity("geom", parts.geoms, lambda model: model.geom_friction[:, 0]),
    "contact_friction": Quantity(
        "geom of the robot", parts.moving_geoms, friction.contact_friction
    ),
}
_SIZES = ("length", "radius")
_REBUILDS: dict[str, Callable[..., mujoco.MjModel]] = {
    "geom_fromto": placing.with_ends,
    "body_pos": placing.with_positions,
    "contact_friction": friction.with_contact_friction,
}
_HIGHER_ORDERS = {"damping": "dof_dampingpoly", "stiffness": "jnt_stiffnesspoly"}


def values_of(
    model: mujoco.MjModel, field: str, original: mujoco.MjModel, spec: Callable[[], mujoco.MjSpec]
) -> Array:
    """A quantity in `model`, with limbs measured along the axes that they have in `original`.

    `spec` gives the model's description. Only that says which geoms have mass.
    """
    if field in _SIZES:
        return limbs.measure(model, field, original)
    values = QUANTITIES[field].read(model)
    return values / body_volumes(spec()) if field == "density" else values


def amounts_of(shift: Shift, field: str) -> dict[str, Any]:
    amounts = getattr(shift, field)
    if amounts is None:
        return {}
    return amounts if isinstance(amounts, dict) else {"": amounts}


def apply_shifts(model: mujoco.MjModel, origin: Origin, shifts: Iterable[Shift]) -> mujoco.MjModel:
    """Shift `model`, which was compiled from `origin`. Use the result: it may be a new model."""
    return shifted_by(Blueprint(origin, model), shifts)


def shifted_by(blueprint: Blueprint, shifts: Iterable[Shift]) -> mujoco.MjModel:
    model = blueprint.original
    for shift in (each.typical for each in shifts):
        for field, quantity in QUANTITIES.items():
            if amounts := amounts_of(shift, field):
                try:
                    _refuse_massless(model, quantity, amounts)
                    chosen = parts.select(quantity.parts(model), amounts, quantity.part)
                    model = _apply(model, blueprint, field, chosen)
                except InputError as error:
                    raise InputError(str(error), (field, *error.setting)) from None
                except ValueError as error:
                    reason = " ".join(str(error).split())
                    message = f"MuJoCo cannot build the shifted model: {reason}"
                    raise InputError(message, (field,)) from None
        mujoco.mj_setConst(model, mujoco.MjData(model))
    return model


def _refuse_massless(model: mujoco.MjModel, quantity: Quantity, names: Iterable[str]) -> None:
    """Refuses a body with no mass, such as a URDF's tool frame, with a clearer error."""
    for name in names if quantity.part == "body" else ():
        body = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_BODY, name)
        if body > 0 and not model.body_mass[body]:
            raise InputError(
                f"the body {name!r} has no mass. Give it a light <inertial> in the model's file, "
                "or name the body that carries it",
                (name,),
            )


def _apply(
    model: mujoco.MjModel, blueprint: Blueprint, field: str, chosen: Mapping[int, Any]
) -> mujoco.MjModel:
    if field in _REBUILDS:
        return _REBUILDS[field](model, blueprint, chosen)
    if field == "joint_range":
        _set_limits(model, chosen)
        return model
    present = values_of(model, field, blueprint.original, lambda: blueprint.spec)
    if field == "density":
        # A factor needs no volume.
        scaled = [i for i, amount in chosen.items() if isinstance(amount, str)]
        present[scaled] = np.nan_to_num(present[scaled], nan=1.0)
    wanted = {i: apply_amount(amount, float(present[i])) for i, amount in chosen.items()}
    if not np.isfinite(list(wanted.values())).all():
        hint = "Its bodies' volumes are unknown: shift `mass`" if field == "density" else "Lower it"
        raise InputError(f"this gives no finite value. {hint}")
    if field in _SIZES:
        return resized(model, blueprint, field, wanted)
    if field == "gear":
        _set_gears(model, wanted)
    elif field in ("kp", "kd"):
        motors.set_gain(model, field, wanted)
    elif field in ("density", "mass", "total_mass"):
        factors = {i: value / present[i] for i, value in wanted.items()}
        for body, factor in factors.items():
            where = slice(None) if field == "total_mass" else body
            model.body_mass[where] *= factor
            model.body_inertia[where] *= factor
    else:
        present[list(wanted)] = list(wanted.values())
        _scale_the_rest(model, field, chosen)
    return model


def _scale_the_rest(model: mujoco.MjModel, field: str, chosen: Mapping[int, Amount]) -> None:
    """Also applies a shift's factor to horizontal gravity, or to nonlinear springs and dampers."""
    for i, amount in chosen.items():
        factor = apply_amount(amount, 1.0) if isinstance(amount, str) else 1.0
        if field == "gravity":
            model.opt.gravity[:2] *= factor
        elif field in _HIGHER_ORDERS:
            getattr(model, _HIGHER_ORDERS[field])[i] *= factor


def _set_limits(model: mujoco.MjModel, chosen: Mapping[int, Limits]) -> None:
    for joint, limits in chosen.items():
        kind, name = model.jnt_type[joint], model.joint(joint).name
        if isinstance(limits, str):
            model.jnt_range[joint] *= apply_amount(limits, 1.0)
            continue
        if kind == mujoco.mjtJoint.mjJNT_FREE:
            raise InputError(f"the free joint {name!r} can have no limits. Name the other joints")
        if kind == mujoco.mjtJoint.mjJNT_BALL and limits[0]:
            raise InputError(f"{name!r} is a ball joint, with one limit. Write [0, its angle]")
        model.jnt_range[joint], model.jnt_limited[joint] = limits, True


def _set_gears(model: mujoco.MjModel, wanted: Mapping[int, float]) -> None:
    present, all_motors = motors.gears(model), motors.Motors(model)
    factors = np.ones(len(present))
    for motor, gear in wanted.items():
        is_plain = model.actuator_biastype[motor] == mujoco.mjtBias.mjBIAS_NONE
        name = next(name for name, ids in parts.motors(model).items() if motor in ids)
        if not all_motors.scalable[motor]:
            raise InputError(
                f"the force of {name!r} cannot be scaled apart from its set point. Edit the "
                "actuator in the model's file, and name that in `target.xml_file`"
            )
        if not is_plain and gear * present[motor] <= 0 and gear:
            raise InputError(f"{name!r} is a servo or a muscle, so its gear must keep its sign")
        factors[motor] = gear / present[motor] if present[motor] else 1.0
    rows = model.actuator_outadr[list(wanted)]
    largest = abs(model.actuator_gear[rows]).argmax(axis=1)
    all_motors.scale(model, factors)
    model.actuator_gear[rows, largest] = list(wanted.values())
