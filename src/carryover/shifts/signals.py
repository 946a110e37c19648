"""The shifts between a policy and its robot: actions that arrive late, and noisy readings."""

import numpy as np

from carryover.arrays import Array


class Delay:
    """A queue of actions for each robot. It starts with the allowed action nearest to zero."""

    saved = ("waiting",)

    def __init__(self, steps: int, count: int, low: Array, high: Array) -> None:
        self._rest = np.zeros(low.shape).clip(low, high)
        self.waiting = np.tile(self._rest, (count, steps, *[1] * low.ndim))

    def clear(self, slot: int) -> None:
        self.waiting[slot] = self._rest

    def push(self, slots: Array, actions: Array) -> Array:
        """Queue `actions`, and give those that take effect now."""
        if not self.waiting.size:
            return actions
        queue = np.concatenate([self.waiting[slots], actions[:, None]], axis=1)
        self.waiting[slots] = queue[:, 1:]
        return queue[:, 0]


def noisy(values: Array, deviation: Array | float, rng: np.random.Generator) -> Array:
    is_noisy = isinstance(deviation, np.ndarray) or deviation
    return values + rng.normal(0, deviation, values.shape) if is_noisy else values
