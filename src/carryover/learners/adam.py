"""Parameters in one flat vector, and their optimiser. A test holds it to torch's Adam."""

import math
from collections.abc import Sequence

import numpy as np

from carryover.errors import RunError
from carryover.kernels.running import SQUARES_MOMENTUM, adam_step, move_toward, squared_norm

MOMENTUM, EPSILON = 0.9, 1e-5


class FlatWeights:
    """Weights in one vector, `flat`. `arrays` are views of it, and `gradients` of `gradient`."""

    saved: tuple[str, ...] = ("flat",)

    def __init__(self, shapes: Sequence[tuple[int, ...]]) -> None:
        ends = np.cumsum([math.prod(shape) for shape in shapes])
        self.flat, self.gradient = (np.zeros(ends[-1], np.float32) for _ in range(2))
        self.arrays, self.gradients = (
            list(map(np.reshape, np.split(vector, ends[:-1]), shapes))
            for vector in (self.flat, self.gradient)
        )

    def move_toward(self, other: "FlatWeights", rate: float) -> None:
        """Moves these weights the share `rate` of the way to `other`'s (a soft update)."""
        move_toward(self.flat, other.flat, rate)


class Adam:
    """One optimiser for all of `parts`, whose gradients are clipped together."""

    saved = ("steps", "moments")

    def __init__(
        self, *parts: FlatWeights, momentum: float = MOMENTUM, epsilon: float = EPSILON
    ) -> None:
        self._parts, self._momentum, self._epsilon = parts, momentum, epsilon
        self.steps = 0
        self.moments = [np.zeros((2, len(part.flat)), np.float32) for part in parts]

    def step(self, rate: float, max_norm: float = math.inf) -> None:
        norm = math.sqrt(sum([squared_norm(part.gradient) for part in self._parts]))
        if not math.isfinite(norm):
            raise RunError(
                "the loss became NaN or infinite. Lower the learning rate, or check the rewards"
            )
        self.steps += 1
        scale = max_norm / norm if norm > max_norm else 1.0
        unbias = math.sqrt(1 - SQUARES_MOMENTUM**self.steps)
        size, epsilon = rate * unbias / (1 - self._momentum**self.steps), self._epsilon * unbias
        for part, moments in zip(self._parts, self.moments, strict=True):
            adam_step(part.flat, part.gradient, moments, scale, self._momentum, size, epsilon)
