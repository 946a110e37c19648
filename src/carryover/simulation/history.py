"""An observation with a history: [o(t), a(t-1), o(t-1), a(t-2), ...], newest first.

At an episode's start, every earlier observation is the first one, and every earlier action the
allowed one nearest to zero.
"""

import numpy as np

from carryover.arrays import Array


class History:
    """With no `length`, an observation stays as it is."""

    def __init__(self, length: int | None, low: Array, high: Array) -> None:
        self._length, self._rest = length or 0, np.zeros(low.size).clip(low.ravel(), high.ravel())

    def first(self, observation: Array) -> Array:
        if not self._length:
            return observation
        return np.tile(np.concatenate([observation.ravel(), self._rest]), self._length)

    def after(self, before: Array, actions: Array, observations: Array) -> Array:
        """Each has a row for each robot."""
        if not self._length:
            return observations
        kept = before[:, : before.shape[1] - observations.shape[1] - actions.shape[1]]
        return np.concatenate([observations, actions, kept], axis=1)

    def names(self, observations: list[str], actions: list[str]) -> list[str]:
        names = []
        for ago in range(self._length):
            names += [f"{name}[t-{ago}]" if ago else name for name in observations]
            names += [f"action.{name}[t-{ago + 1}]" for name in actions]
        return names or observations
