"""The shifts between a policy and its robot: actions that arrive late, and noisy readings."""

import math

import numpy as np

from carryover.arrays import Array


class Delay:
    """A queue for each robot, of up to `steps` values of `size` entries.

    A part of a step mixes two successive values, which gives a motor the same impulse.
    """

    saved = ("waiting", "steps")

    def __init__(self, steps: float, count: int, size: int) -> None:
        self.steps = np.full(count, float(steps))
        self.waiting = np.zeros((count, math.ceil(steps), size))

    def push(self, slots: Array, values: Array) -> Array:
        """Queue `values`, and give those that take effect now."""
        if not self.waiting.size:
            return values
        queue = np.concatenate([self.waiting[slots], values[:, None]], axis=1)
        self.waiting[slots] = queue[:, 1:]
        rows, steps = np.arange(len(slots)), self.steps[slots]
        older, newer = (queue[rows, -1 - whole(steps).astype(int)] for whole in (np.ceil, np.floor))
        return np.asarray(newer + (steps % 1 * (older - newer).T).T)


def noisy(values: Array, deviation: Array | float, rng: np.random.Generator) -> Array:
    is_noisy = isinstance(deviation, np.ndarray) or deviation
    return values + deviation * rng.standard_normal(values.shape) if is_noisy else values
