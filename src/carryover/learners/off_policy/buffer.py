"""A replay buffer."""

import numpy as np

from carryover.arrays import Array
from carryover.learners.protocol import Batch


class ReplayBuffer:
    """The newest `capacity` transitions. Memory and checkpoints hold only the rows in use."""

    # In this order, so that a checkpoint is read straight into the rows that were in use.
    saved = ("added", "rows")

    def __init__(self, capacity: int, observations: int, actions: int) -> None:
        self._rows = np.zeros((capacity, 2 * observations + actions + 2), np.float32)
        self._sizes = observations, observations + actions
        self.added = 0

    def __len__(self) -> int:
        return min(self.added, len(self._rows))

    def add(self, batch: Batch) -> None:
        places = (self.added + np.arange(len(batch.rewards))) % len(self._rows)
        self._rows[places] = np.column_stack(batch)
        self.added += len(places)

    def sample(self, size: int, rng: np.random.Generator) -> Batch:
        """Returns `size` random transitions, drawn with replacement."""
        rows, (first, end) = self._rows.take(rng.integers(len(self), size=size), 0), self._sizes
        return Batch(
            rows[:, :first], rows[:, first:end], rows[:, end], rows[:, end + 1 : -1], rows[:, -1]
        )

    @property
    def rows(self) -> Array:
        return self._rows[: len(self)]

    @rows.setter
    def rows(self, rows: Array) -> None:
        self._rows[: len(self)] = rows  # NumPy skips this if they are there already.
