"""The robots that a robot with ranges stands for."""

import copy
from typing import NamedTuple

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.shifts import parts
from carryover.shifts.applying import QUANTITIES
from carryover.shifts.ranges import Range
from carryover.shifts.settings import Robot, Shift

MEMBERS = 2**24
"""Seeds that differ by a multiple of this give the same robot."""


class Member(NamedTuple):
    robot: Robot
    drawn: Array
    """The place of each drawn value in its range, from -1 to 1."""


class Family:
    """The robots that a robot's ranges allow. `model` is unshifted, or None without MuJoCo."""

    def __init__(self, robot: Robot, model: mujoco.MjModel | None) -> None:
        self.unshifted = copy.copy(model)
        self._robot = robot.with_shifts(_split_by_part(shift, model) for shift in robot.shifts)
        self._ranges = [one for shift in self._robot.shifts for one in shift.ranges.values()]
        self.size = len(self._ranges)
        fields = {field for shift in robot.shifts for field, _ in shift.ranges}
        self.varies_model = bool(fields & QUANTITIES.keys())

    def member(self, seed: int) -> Member:
        """Returns the robot of the episode with this seed, which is the same for every method."""
        draws = np.random.default_rng([seed % MEMBERS, 2]).random(self.size).tolist()
        quantiles = [one.snapped(draw) for one, draw in zip(self._ranges, draws, strict=True)]
        return Member(self._robot.at(quantiles), 2 * np.array(quantiles) - 1)


def _split_by_part(shift: Shift, model: mujoco.MjModel | None) -> Shift:
    """Returns the shift with one range for each part, in place of a range that says `each`."""
    changed = {}
    for field in {field for (field, pattern), one in shift.ranges.items() if one.each and pattern}:
        assert model
        amounts, named = getattr(shift, field), QUANTITIES[field].parts(model)
        chosen = parts.select(named, amounts, QUANTITIES[field].part)
        by_part = {name: chosen.get(ids[0]) for name, ids in named.items()}
        changed[field] = {p: one for p, one in amounts.items() if not getattr(one, "each", None)}
        changed[field] |= {
            n: one for n, one in by_part.items() if isinstance(one, Range) and one.each
        }
    return shift.model_copy(update=changed)
