"""The target and the source simulator as a method gets them, with every step counted."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.fitting.folder import StoredFit
from carryover.fitting.logs.log import Log
from carryover.fitting.settings import FitSettings
from carryover.fitting.simulator import FittedSimulator, simulator_of
from carryover.shifts.randomising import Parameters
from carryover.shifts.settings import Robot
from carryover.simulation.engine import Engine, Vary
from carryover.simulation.metered import Environment, Meter, Robots
from carryover.simulation.simulator import make_engine, simulate


class Logged(NamedTuple):
    """A task's logs, the study's fit of them, and its settings."""

    log: Log
    fit: Callable[[], StoredFit]
    settings: FitSettings


class Target:
    """The target robot. It can only be stepped, and only within the budget."""

    def __init__(self, robot: Robot, meter: Meter, budget: int) -> None:
        def robots(count: int, rng: np.random.Generator) -> Robots:
            return Robots(simulate(robot, count, rng), meter)

        # A closure, so that no attribute leads to the robot's shift.
        self.robots = robots
        self.budget = budget
        self._meter = meter

    @property
    def steps(self) -> int:
        return self._meter.steps

    @property
    def remaining(self) -> int:
        return self.budget - self.steps

    def environment(self, rng: np.random.Generator) -> Environment:
        return Environment(self.robots(1, rng))


class Source:
    """The source simulator. It can be put in any state, and its model can be changed."""

    def __init__(self, robot: Robot, meter: Meter, logged: Logged | None = None) -> None:
        self._robot, self._meter, self._logged = robot, meter, logged

    @property
    def steps(self) -> int:
        return self._meter.steps

    @property
    def model(self) -> mujoco.MjModel:
        """The model that `predict` uses."""
        return self._engine.model

    def robots(self, count: int, rng: np.random.Generator, vary: Vary | None = None) -> Robots:
        return Robots(simulate(self._robot, count, rng, vary), self._meter)

    def environment(self, rng: np.random.Generator, vary: Vary | None = None) -> Environment:
        return Environment(self.robots(1, rng, vary))

    @cached_property
    def parameters(self) -> Parameters:
        """The model's masses, gravity, damping, gears and friction as one vector."""
        return Parameters(make_engine(self._robot, 1).model)

    def fitted(self, logs: Log | None = None) -> FittedSimulator:
        """A copy of this simulator that can be fitted to `logs` and to steps on the target."""
        log, fit, settings = self._logged or (None, None, None)
        simulator = simulator_of(self._robot, self._meter.charge, settings)
        return FittedSimulator(simulator, logs, fit() if fit and logs is log else None)

    def predict(self, states: Array, actions: Array) -> Array:
        """Where each action leads from each state; NaN where the simulation diverges."""
        engine, flat = self._engine, states.reshape(-1, states.shape[-1])
        self._meter.charge(len(flat))
        clipped = actions.reshape(len(flat), -1).clip(engine.low, engine.high)
        return engine.predict(flat, clipped).reshape(states.shape)

    @cached_property
    def _engine(self) -> Engine:
        return make_engine(self._robot, 1)
