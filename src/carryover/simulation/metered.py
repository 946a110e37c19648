"""Robots as a learner gets them, with every step counted."""

import os
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from carryover.arrays import Array
from carryover.errors import RunError
from carryover.simulation.simulator import Simulator, Transitions


class BudgetSpent(BaseException):
    """Ends a method's `learn` when an `Environment` has no step left. The run then ends well.

    It is no `Exception`, so a script's own `except Exception` lets it through.
    """

    def __init__(self, refusals: int) -> None:
        self.refusals = refusals


class Meter:
    """Counts steps and diverged simulations. `before(total)` is called before each step."""

    saved = ("steps", "diverged")

    def __init__(self, budget: int | None = None, before: Callable[[int], None] | None = None):
        self.steps = self.diverged = 0
        self._budget, self._before = budget, before
        self.refused: RunError | None = None
        self._refusals, self._process = 0, os.getpid()

    def __deepcopy__(self, memo: object) -> "Meter":
        """Returns this same meter, so that a copied environment's steps are counted too."""
        return self

    def stop_if_spent(self) -> None:
        """Raises BudgetSpent if no step is left."""
        if os.getpid() != self._process:
            raise RunError(
                "an environment was stepped in another process, where its steps cannot be "
                "counted. Use DummyVecEnv or SyncVectorEnv"
            )
        if self.steps == self._budget:
            if self._before:
                self._before(self.steps)
            self._refusals += 1
            raise BudgetSpent(self._refusals)

    def charge(self, steps: int) -> None:
        total = self.steps + steps
        if self._budget is not None and total > self._budget:
            self.refused = RunError(
                f"the method asked for {total} target steps, and its budget is {self._budget}. "
                "Stop when context.target.remaining is too small, or raise target_steps"
            )
            raise self.refused
        if self._before:
            self._before(total)
        self.steps = total


class Robots:
    """A batch of robots that step together. They do not expose their MuJoCo model.

    Attributes:
        count: The number of robots.
    """

    saved = ("_simulator",)

    def __init__(self, simulator: Simulator, meter: Meter, reveals: bool = False) -> None:
        self._simulator, self._meter, self._reveals = simulator, meter, reveals
        self.count = len(simulator.ages)

    @property
    def observations(self) -> Array:
        """What each robot observes now, as (count, observation size)."""
        return self._simulator.observations

    @property
    def ages(self) -> Array:
        """The steps that each robot has taken in its current episode, as (count,)."""
        return self._simulator.ages

    @property
    def drawn(self) -> Array:
        """The values that each robot's episode drew from its ranges, as (count, values).

        A value is -1 at the low end of its range, and 1 at the high end. By default the array has
        no columns. To get the values, pass `reveals=True` to `self.context.source.robots`.
        """
        return self._simulator.drawn[:, : None if self._reveals else 0].copy()

    def restart(self) -> None:
        """Starts a new episode on every robot."""
        self._simulator.restart()

    def stagger(self) -> None:
        """Shortens the current episodes by different amounts, so that they do not end together."""
        self._simulator.stagger()

    def step(self, actions: Array, slots: Array | None = None) -> Transitions:
        """Sends one action to each robot. A robot restarts when its episode ends.

        Args:
            actions: (robots stepped, action size). They are clipped to their bounds.
            slots: An array with the indices of the robots to step. By default, all robots step.

        Returns:
            `carryover.Transitions`, with a row for each robot that stepped.
        """
        shape = (self.count if slots is None else len(slots), len(self._simulator.engine.low))
        if np.shape(actions) != shape:
            raise RunError(f"the method gave actions of shape {np.shape(actions)}, not {shape}")
        if np.count_nonzero(np.isfinite(actions)) < shape[0] * shape[1]:
            raise RunError("an action is NaN or infinite. Lower the learning rate")
        self._meter.charge(shape[0])
        step = self._simulator.step(actions, slots)
        self._meter.diverged += int(np.count_nonzero(step.diverged))
        return step


class Environment(gymnasium.Env[Array, Array]):
    """One robot, for learners that expect Gymnasium's interface.

    A step past the budget is not taken. It ends the method's `learn`, and with it the run.
    """

    def __init__(self, robots: Robots) -> None:
        self._robots = robots
        engine, self.np_random = robots._simulator.engine, robots._simulator.rng
        self.observation_space = Box(-np.inf, np.inf, robots.observations.shape[1:], np.float64)
        self.action_space = Box(engine.low.astype(np.float32), engine.high.astype(np.float32))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._robots._simulator.rng = self.np_random
        self._robots.restart()
        return self._robots.observations[0].copy(), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        self._robots._meter.stop_if_spent()
        step = self._robots.step(np.asarray(action)[None])
        ending = bool(step.terminated[0]), bool(step.truncated[0])
        return step.next_observations[0], float(step.rewards[0]), *ending, {}
