"""What to tell a user whose friction shift does not do what it seems to."""

from collections.abc import Iterator

import mujoco
import numpy as np

from carryover.shifts import parts, softness
from carryover.shifts.contacts import floor_contacts
from carryover.simulation.checks.changes import Change

_REMEDY = "Use `contact_friction` to set the friction that acts."


def why_no_effect(
    field: str, pattern: str, model: mujoco.MjModel, acting: dict[str, Change]
) -> str:
    """`acting` has the friction on each geom that touches the floor."""
    geoms, contacts = parts.geoms(model), floor_contacts(model)
    named = [geoms[name][0] for name in parts.matching(geoms, pattern)]
    involved = np.isin(contacts.geom, named) | np.isin(contacts.floor, named)
    touches = np.isin(contacts.geom, [geoms[name][0] for name in acting])
    contacts = contacts.rows(involved & touches)
    if not len(contacts.geom):
        those = f"Those that do: {', '.join(acting)}. Set their `contact_friction`."
        return f"it names no part that touches the floor. {those if acting else 'No part does.'}"
    if (contacts.dim == 1).all():
        return "these contacts have `condim` 1, and so no friction. Set it to 3 in the model."
    if field == "contact_friction":
        return "the robot moves the same with and without it."
    return f"{_rule(model, bool((contacts.pair >= 0).all()))}. {_REMEDY}"


def side_effects(
    changes: list[Change], source: mujoco.MjModel, target: mujoco.MjModel, acting: dict[str, Change]
) -> Iterator[str]:
    """Of a `geom_friction` shift that has an effect."""
    contacts, geoms = floor_contacts(target), parts.geoms(target)
    for change in changes:
        contact = acting.get(change.part)
        if (
            contact
            and change.differs
            and contact.after
            and not np.isclose(contact.after, change.after)
        ):
            is_pair = (contacts.pair[contacts.geom == geoms[change.part][0]] >= 0).all()
            yield (
                f"`geom_friction` of {change.part!r} ({change.before:g} to {change.after:g}) acts "
                f"as {contact.after:g}, because {_rule(target, is_pair)}. {_REMEDY}"
            )
    unpaired = contacts.geom[contacts.pair < 0]
    moved = [c for c in acting.values() if c.differs and c.before and geoms[c.part][0] in unpaired]
    before = softness.compliance(source, np.array([change.before for change in moved]))
    growth = softness.compliance(target, np.array([change.after for change in moved])) / before
    if moved and not np.isclose(most := growth[worst := abs(np.log(growth)).argmax()], 1):
        yield (
            f"`geom_friction` also changes how soft the floor is: under {moved[worst].part!r} it "
            f"is {max(most, 1 / most):.3g} times {'softer' if most > 1 else 'harder'}. "
            "`contact_friction` changes the grip alone."
        )


def _rule(model: mujoco.MjModel, is_pair: bool) -> str:
    if is_pair:
        return "an explicit contact pair has a friction of its own"
    if model.geom_priority.any() or model.opt.fricmix != mujoco.mjtFricMix.mjFRICMIX_MAX:
        return "MuJoCo mixes two geoms' coefficients by their `priority` and the model's `fricmix`"
    return "MuJoCo uses the larger of two geoms' coefficients"
