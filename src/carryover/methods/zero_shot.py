"""The source policy on the target, as it is."""

from collections.abc import Callable

import numpy as np

import carryover


class ZeroShot(carryover.Method):
    cost = 0

    def learn(self) -> None:
        """Does nothing, as this method takes no target step."""

    def policy(self) -> Callable[[np.ndarray], np.ndarray]:
        return self.context.source_policy
