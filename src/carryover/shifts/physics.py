"""Every physical value of a model that a fit may change, as one vector."""

import copy
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.shifts import parts, softness
from carryover.shifts.contacts import Contacts
from carryover.shifts.gripping import Floor
from carryover.shifts.limbs import limb_of
from carryover.shifts.motors import Motors, gains, gears, servos
from carryover.shifts.resizing import anchor
from carryover.shifts.speed import brakes, set_speed_limit, speed_limits

JOINT_FIELDS = {
    "damping": ("dof_damping", 5.0),
    "armature": ("dof_armature", 0.2),
    "stiffness": ("jnt_stiffness", 30.0),
    "friction_loss": ("dof_frictionloss", 5.0),
}
"""Each one's field, and a plausible value for each kg m² of the joint's inertia."""
TENDON_FIELDS = {
    f"tendon_{quantity}": (field.replace("dof", "tendon"), usual)
    for quantity, (field, usual) in JOINT_FIELDS.items()
    if quantity != "stiffness"
}
CONTACT = ("friction", "grip", "contact_hardness", "contact_stiffness", "contact_damping")
_BY_FACTOR = (*CONTACT, "torque_limit", "speed_limit")
"""These change by factors, and all others by steps."""


class Parameter(NamedTuple):
    quantity: str
    part: str
    place: int
    """Its index in the model's flattened array."""
    source: float
    unit: float
    """A change that is large, but plausible."""
    least: float = -np.inf

    @property
    def name(self) -> str:
        return f"{self.quantity}.{self.part}".strip(".")


class Physics:
    """A model's parameters as a vector of changes, each in its `unit`. Zeros change nothing.

    A limb's `length` is that of its geoms. The next body's `position` is a parameter of its own.
    `friction` is a geom's own, which also softens the floor. `grip` scales all, and does not.
    """

    def __init__(self, model: mujoco.MjModel) -> None:
        self.base, self._data = copy.copy(model), mujoco.MjData(model)
        self._motors, self._floor = Motors(model), Floor(self.base)
        self.contacts = self._floor.contacts
        found = {body: limb_of(model, body, model) for body in range(1, model.nbody)}
        self.limbs = {body: limb for body, limb in found.items() if limb}
        self.parameters = [
            *self._of_bodies(),
            *self._of_joints(),
            *self._of_couplings(),
            *self._of_motors(),
            *self._of_contacts(),
        ]
        self.size = len(self.parameters)
        columns = map(np.array, zip(*self.parameters, strict=True))
        self.quantities, _, self.places, self.source, self.units, least = columns
        self.least: Array = (least - self.source) / self.units
        self._is_contact = np.isin(self.quantities, CONTACT)
        self._is_factor = np.isin(self.quantities, _BY_FACTOR)
        self.names = [parameter.name for parameter in self.parameters]
        # A fit mostly moves other entries than these.
        self._contacts_for = lru_cache(maxsize=1)(self._changed_contacts)

    def in_units(self, units: Array) -> "Physics":
        """Returns a copy in which a vector's entry of 1 changes parameter i by `units[i]`."""
        other = copy.copy(self)
        other.units, other.least = units, self.least * (self.units / units)
        other.parameters = [p._replace(unit=u) for p, u in zip(self.parameters, units, strict=True)]
        return other

    def values(self, vector: Array) -> Array:
        change = np.maximum(vector, self.least) * self.units
        by_factor = self.source * np.exp(change.clip(-8, 8))
        return np.asarray(np.where(self._is_factor, by_factor, self.source + change))

    def vector_of(self, values: Array) -> Array:
        ratios = np.divide(values, self.source, out=np.ones(self.size), where=self._is_factor)
        change = np.where(self._is_factor, np.log(ratios.clip(1e-9)), values - self.source)
        return np.asarray(change / self.units)

    def named(self, vector: Array) -> dict[str, float]:
        return {self.parameters[i].name: float(vector[i]) for i in np.flatnonzero(vector)}

    def vector(self, named: Mapping[str, float]) -> Array:
        return np.array([named.get(parameter.name, 0.0) for parameter in self.parameters])

    def apply(self, vector: Array, model: mujoco.MjModel) -> None:
        base, values = self.base, self.values(vector)

        def put(quantity: str, array: Array) -> Array:
            chosen = self.quantities == quantity
            array.flat[self.places[chosen]] = values[chosen]
            return array

        def factors(quantity: str, size: int) -> Array:
            chosen, found = self.quantities == quantity, np.ones(size)
            found[self.places[chosen]] = values[chosen] / self.source[chosen]
            return found

        put("mass", model.body_mass)
        put("centre_of_mass", model.body_ipos)
        put("position", model.body_pos)
        put("gravity", model.opt.gravity)
        growth = factors("mass", base.nbody) * factors("gyration_radius", base.nbody) ** 2
        model.body_inertia[:] = base.body_inertia * growth[:, None]
        for quantity, (field, _) in (JOINT_FIELDS | TENDON_FIELDS).items():
            put(quantity, getattr(model, field))
        put("offset", model.qpos0)
        put("range", model.jnt_range)
        strengths = factors("gear", base.nactuator)
        self._motors.scale(model, strengths)
        if len(at := servos(base)):
            kp, kd = (
                put(name, gain)[at] for name, gain in zip(("kp", "kd"), gains(base), strict=True)
            )
            limit = put("torque_limit", np.zeros(base.nactuator))[at]
            model.actuator_gainprm[at, 0] = (
                base.actuator_gainprm[:, 0] * factors("kp", base.nactuator)
            )[at]
            # As in `Motors.scale`, the gear must not move the set point.
            divisors = np.where(strengths[at], strengths[at], 1)
            model.actuator_biasprm[at, 1:3] = np.column_stack([-kp, -kd]) / divisors[:, None]
            is_new = (factors("torque_limit", base.nactuator) != 1)[at]
            ranges = np.where(
                is_new[:, None], np.outer(limit, [-1, 1]), base.actuator_forcerange[at]
            )
            model.actuator_forcerange[at] = ranges
            model.actuator_forcelimited[at] = base.actuator_forcelimited[at] | is_new
        for brake in np.flatnonzero(self.quantities == "speed_limit"):
            set_speed_limit(model, self.places[brake], values[brake])
        self._stretch(model, factors("length", base.nbody))
        self._floor.restore(model)
        if vector[self._is_contact].any():
            self._floor.set(model, self._contacts_for(tuple(values[self._is_contact])))
        # The compiler's shortcuts and bounding boxes hold only for the shapes that it saw.
        for kind in ("body", "geom", "site"):
            getattr(model, f"{kind}_sameframe")[model.body_simple[_owners(model, kind)] == 0] = 0
        model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_MIDPHASE)
        mujoco.mj_setConst(model, self._data)

    def along(self, body: int, points: Array) -> Array:
        """Returns how far `points`, in the limb's frame, move if the limb doubles in length."""
        axis = self.limbs[body].axis
        return np.asarray(np.multiply.outer((points - anchor(self.base, body)) @ axis, axis))

    def _stretch(self, model: mujoco.MjModel, factors: Array) -> None:
        base = self.base
        for field in ("geom_pos", "geom_size", "geom_rbound", "geom_aabb", "site_pos"):
            getattr(model, field)[:] = getattr(base, field)
        for body in np.flatnonzero(factors != 1).tolist():
            extra = factors[body] - 1
            for kind in ("geom", "site"):
                on_body, points = _owners(base, kind) == body, getattr(model, f"{kind}_pos")
                points[on_body] += extra * self.along(body, points[on_body])
            for rod in self.limbs[body].rods:
                model.geom_size[rod.geom, rod.along] *= factors[body]
                model.geom_rbound[rod.geom] += max(extra, 0) * rod.half_length
                model.geom_aabb[rod.geom, 3:] += max(extra, 0) * rod.half_length

    def _changed_contacts(self, values: tuple[float, ...]) -> Contacts:
        *sliding, grip, hardness, stiffness, damping = values
        contacts, chosen = self.contacts, self.quantities == "friction"
        factors = np.ones(self.base.ngeom)
        factors[self.places[chosen]] = sliding / self.source[chosen]
        friction = contacts.friction.copy()
        friction[:, :2] *= factors[contacts.geom, None]
        raw = softness.compliance(self.base, friction[:, 0])
        friction[:, :2] *= grip
        softer = softness.compliance(self.base, friction[:, 0]) / raw
        growth = hardness * np.where(contacts.dim > 1, softer, 1.0)
        solref, solimp = softness.hardened(self.base, contacts.solref, contacts.solimp, growth)
        solref = solref * [stiffness, damping]
        return replace(contacts, friction=friction, solref=solref, solimp=solimp)

    def _of_bodies(self) -> Iterator[Parameter]:
        model = self.base
        if gravity := model.opt.gravity[2]:
            yield Parameter("gravity", "", 2, gravity, abs(gravity) / 2)
        for name, (body,) in parts.bodies(model).items():
            if model.body_treeid[body] < 0:
                continue
            mass = model.body_mass[body]
            radius = np.sqrt(model.body_inertia[body].max() / mass)
            yield Parameter("mass", name, body, mass, mass, mass / 20)
            yield Parameter("gyration_radius", name, body, radius, radius / 2, radius / 5)
            if limb := self.limbs.get(body):
                yield Parameter("length", name, body, limb.length, limb.length / 3, limb.length / 5)
            is_free = model.body_dofnum[body] == 6 and model.body_jntnum[body] == 1
            for axis, letter in enumerate("xyz"):
                part, place = f"{name}.{letter}", 3 * body + axis
                if not model.body_simple[body]:
                    centre = model.body_ipos[body, axis]
                    yield Parameter("centre_of_mass", part, place, centre, radius / 2)
                if not is_free and (model.body_parentid[body] or letter == "z"):
                    yield Parameter("position", part, place, model.body_pos[body, axis], radius / 2)

    def _of_joints(self) -> Iterator[Parameter]:
        model = self.base
        for name, (joint,) in parts.joints(model).items():
            dof, body = model.jnt_dofadr[joint], model.jnt_bodyid[joint]
            if model.jnt_type[joint] < int(mujoco.mjtJoint.mjJNT_SLIDE):
                continue
            # The joints that carry a floating base are no mechanism.
            floats = not model.body_parentid[body] and model.body_dofnum[body] > 1
            for quantity, (field, usual) in JOINT_FIELDS.items():
                place = joint if quantity == "stiffness" else dof
                if (value := getattr(model, field)[place]) or not floats:
                    unit = max(value, usual / model.dof_invweight0[dof])
                    yield Parameter(quantity, name, place, value, unit, 0.0)
            if not floats:
                unit, at = 0.1 if model.jnt_type[joint] == 3 else 0.01, model.jnt_qposadr[joint]
                yield Parameter("offset", name, at, model.qpos0[at], unit)
                for end, word in enumerate(("low", "high") if model.jnt_limited[joint] else ()):
                    limit = model.jnt_range[joint, end]
                    yield Parameter("range", f"{name}.{word}", 2 * joint + end, limit, 10 * unit)

    def _of_couplings(self) -> Iterator[Parameter]:
        model = self.base
        for tendon in parts.couplings(model):
            name = model.tendon(tendon).name or f"tendon{tendon}"
            for quantity, (field, usual) in TENDON_FIELDS.items():
                value = getattr(model, field)[tendon]
                unit = max(value, usual / model.tendon_invweight0[tendon])
                yield Parameter(quantity, name, tendon, value, unit, 0.0)

    def _of_motors(self) -> Iterator[Parameter]:
        model = self.base
        present, servo_ids = gears(model), servos(model)
        for name, motors in parts.motors(model).items():
            for motor in (each for each in motors if self._motors.scalable[each] and present[each]):
                part = name if len(motors) == 1 else f"{name}.{motor}"
                yield Parameter("gear", part, motor, present[motor], abs(present[motor]) / 2)
                if motor in servo_ids:
                    kp, kd = (gain[motor] for gain in gains(model))
                    # A servo with no limit gets one that it never reaches.
                    limit = model.actuator_forcerange[motor, 1] or kp * 2 * np.pi
                    yield Parameter("kp", part, motor, kp, kp / 2, kp / 20)
                    yield Parameter("kd", part, motor, kd, max(kd, kp / 50), 0.0)
                    yield Parameter("torque_limit", part, motor, limit, 1.0)
        for name, speed in speed_limits(model).items():
            yield Parameter("speed_limit", name, brakes(model)[name], speed, 1.0)

    def _of_contacts(self) -> Iterator[Parameter]:
        contacts = self.contacts
        for name, (geom,) in parts.geoms(self.base).items():
            if sliding := contacts.sliding[contacts.geom == geom].max(initial=0):
                yield Parameter("friction", name, geom, sliding, 1.0)
        for quantity in CONTACT[1:] if len(contacts.geom) else ():
            yield Parameter(quantity, "", 0, 1.0, 2.0 if quantity == "contact_hardness" else 1.0)


def _owners(model: mujoco.MjModel, kind: str) -> Array:
    return np.arange(model.nbody) if kind == "body" else getattr(model, f"{kind}_bodyid")
