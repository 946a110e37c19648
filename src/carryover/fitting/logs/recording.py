"""A log of a policy on a simulated robot."""

from collections.abc import Callable

import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.shifts.settings import Robot
from carryover.simulation.checks.state import missing_model
from carryover.simulation.models import quiet
from carryover.simulation.simulator import simulate


def recorded_csv(
    robot: Robot, policy: Callable[[Array], Array], rows: int, rng: np.random.Generator
) -> str:
    """Returns `rows` steps of the policy as CSV: sensor readings, and actions as they were sent."""
    if reason := missing_model(robot):
        raise InputError(f"{reason}, so it has no positions and velocities to log")
    simulator = simulate(robot, 1, rng)
    model, period, episode = simulator.engine.model, simulator.engine.period, -1
    sizes = {"qpos": model.nq, "qvel": model.nv, "action": len(simulator.engine.low)}
    lines = [["episode", "time", *(f"{name}_{i}" for name in sizes for i in range(sizes[name]))]]
    with quiet():
        for _ in range(rows):
            age = int(simulator.ages[0])
            step, episode = simulator.step(policy(simulator.observations)), episode + (age == 0)
            values = [round(age * period, 9), *step.states[0].tolist(), *step.actions[0].tolist()]
            lines.append([str(episode), *map(repr, values)])
    return "".join(",".join(line) + "\n" for line in lines)
