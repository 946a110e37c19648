"""The target and the source simulator as a method gets them, with every step counted."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.fitting.logs.log import Log
from carryover.fitting.settings import FitSettings
from carryover.fitting.simulator import FittedSimulator, simulator_of
from carryover.fitting.stored import StoredFit
from carryover.shifts.randomising import Parameters
from carryover.shifts.settings import Robot, Shift
from carryover.simulation.engine import Engine, Vary
from carryover.simulation.metered import Environment, Meter, Robots
from carryover.simulation.simulator import make_engine, simulate

Ranges = Shift | Mapping[str, Any] | None
"""As a study writes a `shift`."""


def draws(robot: Robot) -> int:
    family = make_engine(robot, 1).family if robot.has_ranges else None
    return family.size if family else 0


class Logged(NamedTuple):
    """A task's logs, the study's fit of them, and its settings."""

    log: Log
    fit: Callable[[], StoredFit]
    settings: FitSettings


class Target:
    """The target robot. A method can step it within the budget, but cannot see its model.

    The target's shift and drawn values are hidden too. The states that a method sees include any
    sensor noise. All copies of the target share one budget.

    Attributes:
        budget: The number of steps that the run may take, summed over all robots.
        robots: A function `robots(count, rng)` that returns `count` copies of the target, as
            `carryover.Robots`. If you step them past the budget, the run fails.
    """

    def __init__(self, robot: Robot, meter: Meter, budget: int, reveals: bool = False) -> None:
        """With `reveals`, a privileged critic may see the values drawn for each episode."""

        def robots(count: int, rng: np.random.Generator, for_critic: bool = False) -> Robots:
            return Robots(simulate(robot, count, rng), meter, reveals and for_critic)

        # A closure, so that no attribute leads to the robot's shift.
        self.robots = robots
        self.budget = budget
        self._meter = meter

    @property
    def steps(self) -> int:
        """The steps taken so far, summed over all robots."""
        return self._meter.steps

    @property
    def remaining(self) -> int:
        """The steps that are left in the budget."""
        return self.budget - self.steps

    def environment(self, rng: np.random.Generator) -> Environment:
        """Returns one copy of the target as a Gymnasium environment. It is slower than `robots`.

        When the budget is spent, Stable-Baselines3's `learn` returns. In any other training loop,
        `env.step` raises an exception. The run then finishes normally, with your latest policy.

        Step the environment only in the run's own process, for example with `DummyVecEnv` or
        `SyncVectorEnv`.

        Args:
            rng: The NumPy generator for start states and noise, such as `self.context.rng("env")`.
        """
        return Environment(self.robots(1, rng))


class Source:
    """The source simulator. A method can put it in any state, and can change its model.

    Its steps are counted as `simulator_steps`. They do not use the target budget.
    """

    saved = ("earlier_meter", "earlier_fit_meter")

    def __init__(self, robot: Robot, meter: Meter, logged: Logged | None = None) -> None:
        self._robot, self._meter, self._logged = robot, meter, logged
        self.earlier_meter, self.earlier_fit_meter = Meter(), Meter()

    @property
    def steps(self) -> int:
        """The simulator steps taken so far. Steps used by `predict` and by fitting count too."""
        return self._meter.steps

    @property
    def model(self) -> mujoco.MjModel:
        """The source's `mujoco.MjModel`. `predict` simulates this model."""
        return self._engine.model

    def robots(
        self,
        count: int,
        rng: np.random.Generator,
        vary: Vary | None = None,
        *,
        ranges: Ranges = None,
        reveals: bool = False,
        sees_drawn: bool = False,
    ) -> Robots:
        """Returns copies of the source robot, as `carryover.Robots`.

        Args:
            count: The number of copies.
            rng: The NumPy generator for start states, noise and drawn values.
            vary: A function `vary(model, rng)` that edits the `MjModel` before each episode.
            ranges: A `carryover.Shift` with ranges, or the same as a dict. Each episode draws a
                new robot from the ranges.
            reveals: If True, `robots.drawn` holds the values that each episode drew.
            sees_drawn: If True, the drawn values are appended to each observation. Past steps are
                then left out of the observation, even if the study sets `history`.
        """
        simulator = simulate(self._with(ranges), count, rng, vary, sees_drawn)
        return Robots(simulator, self._meter, reveals)

    def draws(self, ranges: Ranges = None) -> int:
        """Returns the number of drawn values in one episode.

        The count covers the `ranges` that you pass, and any ranges that the study file gives the
        source robot. With `reveals=True`, `robots.drawn` has that many columns.

        Args:
            ranges: The `ranges` that you pass to `robots`.
        """
        return draws(self._with(ranges))

    def earlier_robot(self, family: Ranges, count: int, rng: np.random.Generator) -> Robots:
        """Draws one random robot, and returns copies of it as `carryover.Robots`.

        Suppose that your lab owned five similar robots before it bought the target. Data from these
        *earlier robots* could show which parameters usually differ. Call this function once for
        each earlier robot. The tables count the steps on earlier robots in a separate column,
        `earlier_steps`.

        Args:
            family: The ranges to draw the robot from, as a `carryover.Shift` or a dict.
            count: The number of copies.
            rng: The NumPy generator for the robot, its start states and its noise.
        """
        robot = self._with(family)
        if members := make_engine(robot, 1).family:
            robot = members.member(int(rng.integers(2**62))).robot
        return Robots(simulate(robot, count, rng), self.earlier_meter)

    def _with(self, ranges: Ranges) -> Robot:
        return self._robot.shifted(Shift.model_validate(ranges or {}))

    def environment(self, rng: np.random.Generator, vary: Vary | None = None) -> Environment:
        """Returns one source robot as a Gymnasium environment. See `robots` for the arguments."""
        return Environment(self.robots(1, rng, vary))

    @cached_property
    def parameters(self) -> Parameters:
        """The model's masses, gravity, damping, gears and friction as one vector."""
        return Parameters(make_engine(self._robot, 1).model)

    def fitted(self, logs: Log | None = None, *, of_earlier: bool = False) -> FittedSimulator:
        """Returns a copy of the source simulator that you can fit to a robot's motion.

        Args:
            logs: Pass `self.context.logs` to get a copy that is already fitted to the task's logs.
                With None, the copy is not yet fitted.
            of_earlier: Set it to True if the motion comes from an `earlier_robot`. The tables then
                count the fit's steps as `earlier_fit_steps`, instead of `simulator_steps`.
        """
        meter = self.earlier_fit_meter if of_earlier else self._meter
        log, fit, settings = self._logged or (None, None, None)
        simulator = simulator_of(self._robot, meter.charge, settings)
        return FittedSimulator(simulator, logs, fit() if fit and logs is log else None)

    def predict(self, states: Array, actions: Array) -> Array:
        """Simulates one step from each state. Each state counts as one simulator step.

        Args:
            states: MuJoCo's `qpos` followed by `qvel`, as (..., nq + nv).
            actions: (..., action size). They are clipped to their bounds.

        Returns:
            The next states, as (..., nq + nv). A row is NaN if its simulation diverged.
        """
        engine, flat = self._engine, states.reshape(-1, states.shape[-1])
        self._meter.charge(len(flat))
        clipped = actions.reshape(len(flat), -1).clip(engine.low, engine.high)
        return engine.predict(flat, clipped).reshape(states.shape)

    @cached_property
    def _engine(self) -> Engine:
        return make_engine(self._robot, 1)
