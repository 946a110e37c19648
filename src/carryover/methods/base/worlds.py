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
    """The target robot. It can only be stepped, and only within the budget.

    A step past it fails the run if it is one of `robots`, and ends it well if of `environment`.

    Attributes:
        budget: The steps that the run may take, summed over all robots.
        robots: A function `(count, rng)` that returns `count` copies as `carryover.Robots`.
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
        """The steps that are left of the budget."""
        return self.budget - self.steps

    def environment(self, rng: np.random.Generator) -> Environment:
        """Returns one robot as a Gymnasium environment, which is slower than `robots`."""
        return Environment(self.robots(1, rng))


class Source:
    """The source simulator. It can be put in any state, and its model can be changed."""

    saved = ("earlier_meter", "earlier_fit_meter")

    def __init__(self, robot: Robot, meter: Meter, logged: Logged | None = None) -> None:
        self._robot, self._meter, self._logged = robot, meter, logged
        self.earlier_meter, self.earlier_fit_meter = Meter(), Meter()

    @property
    def steps(self) -> int:
        """The simulator steps taken so far, summed over all robots, predictions and fits."""
        return self._meter.steps

    @property
    def model(self) -> mujoco.MjModel:
        """The source's MuJoCo model, which `predict` uses."""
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
        """Returns `count` source robots, whose random numbers come from `rng`.

        Args:
            vary: A function `(model, rng)` that edits the `MjModel` before each episode.
            ranges: A shift with ranges, from which each episode's robot is drawn.
            reveals: If True, `robots.drawn` has the values that each episode drew.
            sees_drawn: If True, each observation ends with those values, in place of a history.
        """
        simulator = simulate(self._with(ranges), count, rng, vary, sees_drawn)
        return Robots(simulator, self._meter, reveals)

    def draws(self, ranges: Ranges = None) -> int:
        """Returns how many values an episode draws, from `ranges` and the task's `source`."""
        return draws(self._with(ranges))

    def earlier_robot(self, family: Ranges, count: int, rng: np.random.Generator) -> Robots:
        """Returns `count` copies of one robot, drawn from the shift with ranges `family`.

        Their steps count as `earlier_steps`, and not as simulator or target steps.
        """
        robot = self._with(family)
        if members := make_engine(robot, 1).family:
            robot = members.member(int(rng.integers(2**62))).robot
        return Robots(simulate(robot, count, rng), self.earlier_meter)

    def _with(self, ranges: Ranges) -> Robot:
        return self._robot.shifted(Shift.model_validate(ranges or {}))

    def environment(self, rng: np.random.Generator, vary: Vary | None = None) -> Environment:
        """Returns one source robot as a Gymnasium environment. `vary` is as in `robots`."""
        return Environment(self.robots(1, rng, vary))

    @cached_property
    def parameters(self) -> Parameters:
        """The model's masses, gravity, damping, gears and friction as one vector."""
        return Parameters(make_engine(self._robot, 1).model)

    def fitted(self, logs: Log | None = None, *, of_earlier: bool = False) -> FittedSimulator:
        """Returns a copy of this simulator that can be fitted to steps on a robot.

        Args:
            logs: Recorded rows to fit too. With `context.logs`, it starts as the study's fit.
            of_earlier: True if it is for an `earlier_robot`, whose fit's steps are counted apart.
        """
        meter = self.earlier_fit_meter if of_earlier else self._meter
        log, fit, settings = self._logged or (None, None, None)
        simulator = simulator_of(self._robot, meter.charge, settings)
        return FittedSimulator(simulator, logs, fit() if fit and logs is log else None)

    def predict(self, states: Array, actions: Array) -> Array:
        """Returns the states one control period later. Each row counts as a simulator step.

        Args:
            states: MuJoCo's qpos and then qvel, as (..., nq + nv).
            actions: (..., action size). They are clipped to their bounds.

        Returns:
            An array shaped like `states`. A row is NaN where the simulation diverged.
        """
        engine, flat = self._engine, states.reshape(-1, states.shape[-1])
        self._meter.charge(len(flat))
        clipped = actions.reshape(len(flat), -1).clip(engine.low, engine.high)
        return engine.predict(flat, clipped).reshape(states.shape)

    @cached_property
    def _engine(self) -> Engine:
        return make_engine(self._robot, 1)
