"""A task's physical values before and after its shift, and notes on friction that misleads."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real

import mujoco
import numpy as np

from carryover.inputs.arguments import as_given
from carryover.shifts import parts, softness
from carryover.shifts.applying import QUANTITIES, values_of
from carryover.shifts.contacts import floor_contacts
from carryover.shifts.settings import Robot
from carryover.simulation.checks.effects import RandomEpisodes
from carryover.simulation.making import parameters

_REMEDY = "Use `contact_friction` to set the friction that acts."


@dataclass(frozen=True)
class Change:
    quantity: str
    part: str
    before: float
    after: float

    @property
    def differs(self) -> bool:
        return not np.isclose(self.before, self.after, rtol=1e-9, atol=0, equal_nan=True)


def changes_of(
    field: str, pattern: str, source: RandomEpisodes, target: RandomEpisodes
) -> Iterator[Change]:
    """Yields `field` before and after, for each part that matches `pattern` in both models."""
    quantity, original = QUANTITIES[field], source.engine.model
    ours, theirs = quantity.parts(original), quantity.parts(target.engine.model)
    before, after = (
        values_of(each.engine.model, field, original, each.spec) for each in (source, target)
    )
    for name in parts.matching(theirs, pattern):
        labels = [f"{name} {entry}" if entry else name for entry in quantity.entries]
        for i, j in zip(ours.get(name, []), theirs[name], strict=False):
            for label, *values in zip(labels, np.ravel(before[i]), np.ravel(after[j]), strict=True):
                # A geom's ends are computed, and a 0 among them comes out as about 1e-17.
                yield Change(field, label, *(round(float(value), 15) + 0 for value in values))


def model_changes(source: RandomEpisodes, target: RandomEpisodes) -> Iterator[Change]:
    """Yields the differences between two models, in the quantities that a shift can change."""
    for field in QUANTITIES:
        yield from (c for c in changes_of(field, "*", source, target) if c.differs)


def argument_changes(source: Robot, target: Robot) -> Iterator[Change]:
    """Yields a `Change` for each numeric argument in the target's `kwargs` that differs."""
    before, after = (
        {name: one.default for name, one in parameters(robot).items()} | as_given(robot.kwargs)
        for robot in (source, target)
    )
    for name in sorted(name for name in target.kwargs if before.get(name) != after[name]):
        old, new = before.get(name), after[name]
        if isinstance(old, Real) and isinstance(new, Real):
            yield Change("kwargs", name, float(old), float(new))


def why_no_effect(
    field: str, pattern: str, model: mujoco.MjModel, acting: dict[str, Change]
) -> str:
    """Says why a friction shift has no effect. `acting` is the friction on each touching geom."""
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
    """Yields warnings about what a `geom_friction` shift does besides the obvious."""
    contacts, geoms = floor_contacts(target), parts.geoms(target)
    for change in changes:
        contact = acting.get(change.part)
        is_overruled = contact and contact.after and not np.isclose(contact.after, change.after)
        if contact and change.differs and is_overruled:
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
