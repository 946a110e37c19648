"""The sliding friction that acts between the floor and a geom. Changing it changes grip alone."""

from collections.abc import Mapping
from dataclasses import replace

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.shifts import softness
from carryover.shifts.blueprint import Blueprint
from carryover.shifts.contacts import Contacts, floor_contacts, set_pairs
from carryover.shifts.settings import Amount, apply_amount


def contact_friction(model: mujoco.MjModel) -> Array:
    """Per geom; the largest, where the floor has several geoms."""
    contacts, acting = floor_contacts(model), np.zeros(model.ngeom)
    np.maximum.at(acting, contacts.geom, contacts.sliding)
    return acting


def with_contact_friction(
    model: mujoco.MjModel, blueprint: Blueprint, amounts: Mapping[int, Amount]
) -> mujoco.MjModel:
    """Each contact becomes an explicit pair, so that those within the robot stay as they are."""
    contacts = floor_contacts(model)
    if not len(contacts.geom):
        raise InputError("this robot can touch no floor, so this shift has no effect. Remove it")
    contacts = contacts.rows(np.isin(contacts.geom, list(amounts)) & (contacts.dim > 1))
    sliding = np.array(
        [
            [apply_amount(amounts[geom], value) for value in friction[:2]]
            for geom, friction in zip(contacts.geom, contacts.friction, strict=True)
        ]
    ).reshape(-1, 2)
    differs = ~np.isclose(sliding, contacts.friction[:, :2], rtol=1e-12, atol=0).all(axis=1)
    contacts, sliding = contacts.rows(differs), sliding[differs]
    if (
        lost := softness.is_out_of_reach(contacts.solimp, *_compliances(model, contacts, sliding))
    ).any():
        raise InputError(
            f"at a friction of {sliding[lost].max():g}, MuJoCo cannot keep the floor as soft as it "
            'was. Use 0 or a less extreme value, or put <option cone="elliptic"/> in the model'
        )
    wanted = with_grip(model, contacts, sliding)
    set_pairs(model, wanted.rows(wanted.pair >= 0))
    new = wanted.rows(wanted.pair < 0)
    for row, two in enumerate(np.column_stack([new.floor, new.geom])):
        first, second = (_name(blueprint, geom) for geom in two)
        blueprint.spec.add_pair(
            geomname1=first,
            geomname2=second,
            condim=new.dim[row],
            friction=new.friction[row],
            solref=new.solref[row],
            solreffriction=[0, 0],
            solimp=new.solimp[row],
            adhesion=new.adhesion[row],
            margin=model.geom_margin[two].sum(),
            gap=model.geom_gap[two].sum(),
        )
    return blueprint.rebuilt(model) if len(new.geom) else model


def with_grip(model: mujoco.MjModel, contacts: Contacts, sliding: Array) -> Contacts:
    """`contacts` with the two `sliding` coefficients of each row, and as soft as before."""
    friction = contacts.friction.copy()
    friction[:, :2] = sliding
    before, after = _compliances(model, contacts, sliding)
    growth = np.where(contacts.dim > 1, after / before, 1.0)
    solref, solimp = softness.hardened(model, contacts.solref, contacts.solimp, growth)
    dim = np.where(sliding.any(axis=1), contacts.dim, 1)
    return replace(contacts, dim=dim, friction=friction, solref=solref, solimp=solimp)


def set_contacts(model: mujoco.MjModel, contacts: Contacts) -> None:
    """Give a model all of its floor contacts, in place, where no pair can be added.

    The geoms then carry the parameters, so contacts within the robot vary along with them.
    """
    is_pair = contacts.pair >= 0
    if is_pair.any():
        set_pairs(model, contacts.rows(is_pair))
        contacts = contacts.rows(~is_pair)
    if not len(contacts.geom):
        return
    # At equal priority MuJoCo takes the larger `condim` and friction, the direct `solref` (in
    # negative numbers) over a standard one, and the mean `solimp`.
    floors, geoms, mean = contacts.floor, contacts.geom, contacts.solimp.mean(axis=0)
    model.opt.fricmix = mujoco.mjtFricMix.mjFRICMIX_MAX
    model.opt.solmix = mujoco.mjtSolMix.mjSOLMIX_AVERAGE
    model.geom_priority[floors] = model.geom_priority[geoms] = 0
    model.geom_condim[floors] = lowest = contacts.dim.min()
    own = np.minimum(model.geom_condim[geoms], lowest)
    model.geom_condim[geoms] = np.where(contacts.dim > lowest, contacts.dim, own)
    model.geom_friction[floors], model.geom_friction[geoms] = 0, contacts.friction[:, [0, 2, 3]]
    model.geom_solref[floors], model.geom_solref[geoms] = 1, contacts.solref
    model.geom_solimp[floors], model.geom_solimp[geoms] = mean, 2 * contacts.solimp - mean


def _name(blueprint: Blueprint, geom: int) -> str:
    """A pair needs names, so a geom without one is given the name that it goes by in a shift."""
    element, name = blueprint.geoms[geom], f"geom{geom}"
    while not element.name and blueprint.spec.geom(name):
        name += "_"
    element.name = element.name or name
    return str(element.name)


def _compliances(model: mujoco.MjModel, contacts: Contacts, sliding: Array) -> tuple[Array, Array]:
    """Before and after the change to `sliding`. With no friction a contact has no pyramid."""
    before, after = (softness.compliance(model, f[:, 0]) for f in (contacts.friction, sliding))
    frictionless = softness.frictionless_compliance(model, contacts.dim)
    return before, np.where(sliding.any(axis=1), after, frictionless)
