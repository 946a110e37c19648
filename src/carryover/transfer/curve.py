"""A learning curve: the return of the policy that each number of target steps could buy."""

import math
import time
from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from carryover.learners.policy import Act
from carryover.transfer.evaluation import Evaluator

EARLY_POINTS = (1_000, 2_000, 5_000, 10_000, 20_000)
"""Scored too when they lie before the grid's first point, since some methods need no more."""


class Curve:
    """Each point has start states of its own, so that their luck averages out over the curve."""

    saved = ("returns", "diverged", "seconds", "worst_tenth")

    def __init__(self, evaluator: Evaluator, final: Evaluator, budget: int, points: int) -> None:
        """`final` scores the last point, and `evaluator` the others."""
        self._evaluator, self._final = evaluator, final
        self.grid = sorted({budget * point // points for point in range(points + 1)})
        self.steps = sorted(
            {*self.grid, *(n for n in EARLY_POINTS if n < min(self.grid[1:], default=0))}
        )
        self.returns: list[float] = []
        self.diverged = 0
        self.seconds = 0.0
        self.worst_tenth = 0.0
        """The mean return of that share of the last evaluation's episodes."""

    def reach(self, steps: int, policy: Callable[[], Act]) -> None:
        """Score the present policy for every point below `steps`, before those steps are taken."""
        if due := self.steps[len(self.returns) : bisect_left(self.steps, steps)]:
            present = policy()
            self.returns += [self._score(present, point) for point in due]

    def rows(self) -> list[dict[str, float]]:
        return [
            {"steps": steps, "return": value, "on_grid": int(steps in self.grid)}
            for steps, value in zip(self.steps, self.returns, strict=True)
        ]

    def _score(self, policy: Act, point: int) -> float:
        start = time.perf_counter()
        if point < self.steps[-1]:
            score = self._evaluator.score(policy, point)
        else:
            score = self._final.score(policy)
            worst = np.sort(score.returns)[: math.ceil(len(score.returns) / 10)]
            self.worst_tenth = float(worst.mean())
        self.seconds += time.perf_counter() - start
        self.diverged += score.diverged
        return float(score.returns.mean())
