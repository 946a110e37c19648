"""Parameters in one flat vector, and their optimiser. A test holds it to torch's Adam."""

import math
from collections.abc import Sequence

import numpy as np

from carryover.errors import RunError

MOMENTUM, SQUARES_MOMENTUM, EPSILON = 0.9, 0.999, 1e-5


class Parameters:
    """`arrays` and `gradients` have the given shapes, and are views of `flat` and `gradient`."""

    saved: tuple[str, ...] = ("flat",)

    def __init__(self, shapes: Sequence[tuple[int, ...]]) -> None:
        ends = np.cumsum([math.prod(shape) for shape in shapes])
        self.flat, self.gradient = (np.zeros(ends[-1], np.float32) for _ in range(2))
        self.arrays, self.gradients = (
            list(map(np.reshape, np.split(vector, ends[:-1]), shapes))
            for vector in (self.flat, self.gradient)
        )


class Adam:
    saved = ("steps", "first", "second")

    def __init__(
        self, parameters: Parameters, momentum: float = MOMENTUM, epsilon: float = EPSILON
    ) -> None:
        self._parameters, self._momentum, self._epsilon = parameters, momentum, epsilon
        self.steps = 0
        self.first, self.second = np.zeros_like(parameters.flat), np.zeros_like(parameters.flat)

    def step(self, rate: float, max_norm: float) -> None:
        gradient = self._parameters.gradient
        norm = math.sqrt(gradient @ gradient)
        if not math.isfinite(norm):
            raise RunError(
                "the loss became NaN or infinite. Lower the learning rate, or check the rewards"
            )
        if norm > max_norm:
            gradient *= max_norm / norm
        self.steps += 1
        self.first += (1 - self._momentum) * (gradient - self.first)
        self.second += (1 - SQUARES_MOMENTUM) * (gradient * gradient - self.second)
        unbias = math.sqrt(1 - SQUARES_MOMENTUM**self.steps)
        size = rate * unbias / (1 - self._momentum**self.steps)
        self._parameters.flat -= size * self.first / (np.sqrt(self.second) + self._epsilon * unbias)
