"""The observations on which a policy from elsewhere is examined."""

import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.learners.policy import Act
from carryover.simulation.simulator import Simulator, Transitions, concatenate

NOISE = np.array([[0.1], [1.0]])
"""The action noise of two robots, in halves of the action range."""


def visit(policy: Act, simulator: Simulator, length: int) -> Transitions:
    spread, steps = NOISE * (simulator.engine.high - simulator.engine.low) / 2, []
    for _ in range(length):
        if not np.isfinite(actions := policy(simulator.observations)).all():
            raise InputError("gives NaN on a state that the robot visits. Check its weights")
        steps.append(simulator.step(simulator.rng.normal(actions, spread)))
    return concatenate(steps)


def far_around(seen: Array, rng: np.random.Generator) -> Array:
    """Returns random observations, up to 100 times as spread as `seen`, to saturate actions."""
    steps = rng.standard_normal((128, seen.shape[1])) * np.logspace(-1, 2, 128)[:, None]
    return np.concatenate([seen.mean(axis=0) + seen.std(axis=0) * steps, steps])
