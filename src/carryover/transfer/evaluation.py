"""Scoring a policy. It has its own simulator and random streams, so it cannot affect training."""

from typing import NamedTuple

import numpy as np

from carryover.arrays import Array
from carryover.errors import RunError
from carryover.learners.policy import Act
from carryover.methods.base.context import stream
from carryover.shifts.settings import Robot
from carryover.simulation.simulator import simulate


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
        """On the last evaluation's episodes, or on those of the curve's point at `point` steps."""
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
