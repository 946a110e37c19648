"""Whether each of a robot's ranges can be built, and has an effect."""

from itertools import combinations

from carryover.errors import InputError
from carryover.shifts.settings import Robot, Shift
from carryover.simulation.checks.effects import RandomEpisodes, physics_differs
from carryover.simulation.models import quiet
from carryover.simulation.simulator import make_engine

_SIGNALS = ("action_delay", "observation_noise")


def refuse_bad_ranges(base: Robot, shift: Shift, key: str) -> None:
    """`shift` applies to `base`, and stands under `key` in the study."""
    for (field, pattern), one in shift.ranges.items():
        keys = (key, field, pattern)
        robots = [
            base.typical.shifted(shift.with_values({(field, pattern): e}).typical) for e in one.ends
        ]
        try:
            with quiet():
                trial = RandomEpisodes(robots[0])
                engines = [trial.engine, *(make_engine(robot, 1) for robot in robots[1:])]
                has_effect = field in _SIGNALS or any(
                    physics_differs(a.model, b.model, trial) for a, b in combinations(engines, 2)
                )
        except InputError as error:
            raise InputError(str(error), (key, *error.setting) if error.setting else keys) from None
        if not has_effect:
            raise InputError(
                "this range has no effect: the robot moves the same at all of its values. Remove "
                "it, or vary something else",
                keys,
            )
