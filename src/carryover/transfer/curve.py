"""A learning curve: the return of the policy that each number of target steps could buy."""

import hashlib
import math
import time
from bisect import bisect_left
from collections.abc import Callable

import numpy as np
from safetensors.numpy import save

from carryover.learners.policy import Act, Policy
from carryover.transfer.evaluation import Evaluator

EARLY_POINTS = (1_000, 2_000, 5_000, 10_000, 20_000)
"""Scored too when they lie before the grid's first point, since some methods need no more."""


class Curve:
    saved = ("returns", "diverged", "seconds", "scored", "worst_tenth")

    def __init__(self, evaluator: Evaluator, budget: int, points: int) -> None:
        self._evaluator = evaluator
        self.grid = sorted({budget * point // points for point in range(points + 1)})
        self.steps = sorted(
            {*self.grid, *(n for n in EARLY_POINTS if n < min(self.grid[1:], default=0))}
        )
        self.returns: list[float] = []
        self.diverged = 0
        self.seconds = 0.0
        self.scored = ""
        self.worst_tenth = 0.0
        """The mean return of that share of the last evaluation's episodes."""

    def reach(self, steps: int, policy: Callable[[], Act]) -> None:
        """Score the present policy for every point below `steps`, before those steps are taken."""
        if (due := bisect_left(self.steps, steps) - len(self.returns)) > 0:
            self.returns += [self._score(policy())] * due

    def rows(self) -> list[dict[str, float]]:
        return [
            {"steps": steps, "return": value, "on_grid": int(steps in self.grid)}
            for steps, value in zip(self.steps, self.returns, strict=True)
        ]

    def _score(self, policy: Act) -> float:
        weights = ""
        if isinstance(policy, Policy):
            weights = hashlib.sha256(save(policy.to_arrays())).hexdigest()
            # Score it as it will be stored: the arrays' layout in memory affects rounding.
            policy = Policy.from_arrays(policy.to_arrays())
        if weights and weights == self.scored:
            return self.returns[-1]
        start = time.perf_counter()
        score = self._evaluator.score(policy)
        self.seconds += time.perf_counter() - start
        self.diverged += score.diverged
        self.scored = weights
        self.worst_tenth = float(
            np.sort(score.returns)[: math.ceil(len(score.returns) / 10)].mean()
        )
        return float(score.returns.mean())
