"""Scoring a policy, and its learning curve. It has its own simulator, so training is unaffected.

The point at step n scores the latest policy that had used at most n target steps. An episode that
diverges ends at its last valid state, and is counted in `diverged`.
"""

import math
import time
from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from carryover.arrays import Array
from carryover.errors import RunError
from carryover.learners.policy import Act
from carryover.methods.base.context import stream
from carryover.shifts.settings import Robot
from carryover.simulation.simulator import simulate

EARLY_POINTS = (1_000, 2_000, 5_000, 10_000, 20_000)
"""Scored too when they lie before the grid's first point, since some methods need no more."""


class Score(NamedTuple):
    returns: Array
    diverged: int


def episode_seeds(seed: int, episodes: int) -> list[int]:
    """What to pass to Gymnasium's `reset` for the start states of a run's last evaluation."""
    return [1_000_000 + 1000 * seed + episode for episode in range(episodes)]


class Evaluator:
    def __init__(self, robot: Robot, seed: int, episodes: int) -> None:
        self._seed, self._episodes = seed, episodes
        self.simulator = simulate(robot, episodes, stream(seed, "evaluation"))

    def score(self, policy: Act, point: int | None = None) -> Score:
        """Scores a policy on the final episodes, or on those of the point at `point` steps."""
        simulator = self.simulator
        if point is None:
            simulator.rng = stream(self._seed, "evaluation")
            simulator.restart(episode_seeds(self._seed, self._episodes))
        else:
            simulator.rng = stream(self._seed, f"evaluation at {point}")
            simulator.restart()
        returns, diverged = np.zeros(self._episodes), 0
        running = np.arange(self._episodes)
        shape = (self._episodes, len(simulator.engine.low))
        while len(running):
            actions = np.asarray(policy(simulator.observations.copy()))
            if actions.shape != shape or not np.isfinite(actions).all():
                raise RunError(
                    f"the policy must give finite actions of shape {shape}, one row per "
                    f"observation; it gave NaN, infinity or the shape {actions.shape}"
                )
            if len(running) == self._episodes:  # Picking rows takes time.
                step = simulator.step(actions)
                returns += step.rewards
            else:
                step = simulator.step(actions[running], running)
                returns[running] += step.rewards
            if np.count_nonzero(ended := step.ended):
                diverged += int(step.diverged.sum())
                running = running[~ended]
        return Score(returns, diverged)

    def random_score(self) -> Score:
        """The score of uniformly random actions."""
        rng, engine = stream(self._seed, "random policy"), self.simulator.engine
        shape = (self._episodes, len(engine.low))
        return self.score(lambda _: rng.uniform(engine.low, engine.high, shape))


class Curve:
    """A learning curve. Each point has its own start states, so their luck averages out."""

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
