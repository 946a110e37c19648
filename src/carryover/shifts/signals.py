"""The shifts between a policy and its robot: actions that arrive late, and noisy readings."""

import math

import numpy as np

from carryover.arrays import Array


class Delay:
    """A queue for each robot. It starts with the allowed value nearest to zero.

    A part of a step mixes two successive values, which gives a motor the same impulse.
    """

    saved = ("waiting", "_rest", "_part")

    def __init__(self, steps: float, count: int, low: Array, high: Array) -> None:
        self._rest, self._part = np.zeros(low.shape).clip(low, high), math.ceil(steps) - steps
        self.waiting = np.tile(self._rest, (count, math.ceil(steps), *[1] * low.ndim))

    def clear(self, slot: int) -> None:
        self.waiting[slot] = self._rest

    def push(self, slots: Array, values: Array) -> Array:
        """Queue `values`, and give those that take effect now."""
        if not self.waiting.size:
            return values
        queue = np.concatenate([self.waiting[slots], values[:, None]], axis=1)
        self.waiting[slots] = queue[:, 1:]
        return np.asarray(queue[:, 0] + self._part * (queue[:, 1] - queue[:, 0]))


def noisy(values: Array, deviation: Array | float, rng: np.random.Generator) -> Array:
    is_noisy = isinstance(deviation, np.ndarray) or deviation
    return values + rng.normal(0, deviation, values.shape) if is_noisy else values
