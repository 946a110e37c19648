"""Stepping robots with an agent's actions, as every learner does."""

from collections.abc import Callable

import numpy as np

from carryover.arrays import Array
from carryover.learners.protocol import Hooks, Rollout
from carryover.simulation.metered import Robots
from carryover.simulation.simulator import stack

Sample = Callable[[Array, np.random.Generator], tuple[Array, Array]]


def collect(
    sample: Sample,
    robots: Robots,
    hooks: Hooks,
    length: int,
    rng: np.random.Generator,
    privileged: int = 0,
) -> Rollout:
    """Takes `length` steps on each robot. `privileged` counts the drawn values to record."""
    drawn = np.zeros((length, robots.count, privileged), np.float32)
    steps, choices = [], []
    learnable = np.empty((length, robots.count), dtype=bool)
    for time in range(length):
        if privileged:
            drawn[time, :, : robots.drawn.shape[1]] = robots.drawn[:, :privileged]
        choices.append(sample(robots.observations, rng))
        actions, learnable[time] = hooks.act(robots, choices[-1][0])
        steps.append(robots.step(actions))
    sampled, log_probs = map(np.array, zip(*choices, strict=True))
    return Rollout(stack(steps), sampled, log_probs, learnable, drawn)
