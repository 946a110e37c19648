"""The sliding friction that acts between the floor and a geom. Changing it changes grip alone."""

from collections.abc import Mapping
from dataclasses import replace

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.shifts import parts, softness
from carryover.shifts.blueprint import Blueprint, pairs_of
from carryover.shifts.contacts import Contacts, floor_contacts, set_pairs
from carryover.shifts.settings import Amount, apply_amount


def contact_friction(model: mujoco.MjModel) -> Array:
    """Returns each geom's sliding friction on the floor: the largest, of several floors."""
    contacts, acting = floor_contacts(model), np.zeros(model.ngeom)
    np.maximum.at(acting, contacts.geom, contacts.sliding)
    return acting


def with_contact_friction(
    model: mujoco.MjModel, blueprint: Blueprint, amounts: Mapping[int, Amount]
) -> mujoco.MjModel:
    """Returns the model with this friction on the floor. Contacts within the robot stay."""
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
    if not len(new.geom):
        return model
    ends = np.column_stack([new.floor, new.geom])
    names = {geom: name for name, (geom,) in parts.geoms(model).items()}
    for geom in np.unique(ends).tolist():
        blueprint.geoms[geom].name = names[geom]
    for first, second in ends.tolist():
        blueprint.spec.add_pair(
            geomname1=names[first],
            geomname2=names[second],
            solreffriction=[0, 0],
            # MuJoCo skips adhesion in a model that was compiled with none.
            adhesion=new.adhesion.max(),
        )
    # The values go into the compiled model, since the compiler may scale those of a spec.
    model = blueprint.rebuilt(model)
    places = {frozenset(two): i for i, two in enumerate(pairs_of(model))}
    new = replace(new, pair=np.array([places[frozenset(two)] for two in ends.tolist()]))
    set_pairs(model, new)
    model.pair_adhesion[new.pair] = new.adhesion
    model.pair_margin[new.pair] = model.geom_margin[ends].sum(axis=1)
    model.pair_gap[new.pair] = model.geom_gap[ends].sum(axis=1)
    return model


def with_grip(model: mujoco.MjModel, contacts: Contacts, sliding: Array) -> Contacts:
    """Returns `contacts` with new `sliding` coefficients, as (rows, 2), and the same softness."""
    friction = contacts.friction.copy()
    friction[:, :2] = sliding
    before, after = _compliances(model, contacts, sliding)
    growth = np.where(contacts.dim > 1, after / before, 1.0)
    solref, solimp = softness.hardened(model, contacts.solref, contacts.solimp, growth)
    dim = np.where(sliding.any(axis=1), contacts.dim, 1)
    return replace(contacts, dim=dim, friction=friction, solref=solref, solimp=solimp)


def _compliances(model: mujoco.MjModel, contacts: Contacts, sliding: Array) -> tuple[Array, Array]:
    """Returns the contacts' compliances before and after their friction becomes `sliding`."""
    before, after = (softness.compliance(model, f[:, 0]) for f in (contacts.friction, sliding))
    frictionless = softness.frictionless_compliance(model, contacts.dim)
    return before, np.where(sliding.any(axis=1), after, frictionless)
