"""A task's physical values before and after its shift."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real

import numpy as np

from carryover.inputs.arguments import as_given
from carryover.shifts import parts
from carryover.shifts.applying import QUANTITIES, values_of
from carryover.shifts.settings import Robot
from carryover.simulation.checks.effects import RandomEpisodes
from carryover.simulation.making import parameters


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
    """For the parts that match `pattern` and that both models have."""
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
    """All that differs between two model files, of what a shift could express."""
    for field in QUANTITIES:
        yield from (c for c in changes_of(field, "*", source, target) if c.differs)


def argument_changes(source: Robot, target: Robot) -> Iterator[Change]:
    """The numbers among the arguments that differ."""
    before, after = (
        {name: one.default for name, one in parameters(robot).items()} | as_given(robot.kwargs)
        for robot in (source, target)
    )
    for name in sorted(name for name in target.kwargs if before.get(name) != after[name]):
        old, new = before.get(name), after[name]
        if isinstance(old, Real) and isinstance(new, Real):
            yield Change("kwargs", name, float(old), float(new))
