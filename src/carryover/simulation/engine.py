"""What the fast and the general simulator have in common."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.shifts.family import Family

Vary = Callable[[mujoco.MjModel, np.random.Generator], None]
"""Edits one robot's model before each of its episodes."""

CLOCK = 1.0
"""The time at which a step starts. MuJoCo resets a diverged simulation, which sets time back."""


class StepResult(NamedTuple):
    observations: Array
    states: Array
    rewards: Array
    terminated: Array
    truncated: Array
    diverged: Array


class Engine(Protocol):
    """Several copies of one robot, each in a numbered slot. A state is (positions, velocities).

    An environment that is not MuJoCo's has no `model`, and its state is its observation.
    """

    is_mujoco: bool
    low: Array
    high: Array
    time_limit: int
    family: Family | None
    """With ranges, each episode has a model of its own, and `model` is the typical one."""
    seeds: Array

    @property
    def model(self) -> mujoco.MjModel: ...

    @property
    def period(self) -> float:
        """The seconds of one control step of `model`."""

    def start(self, slot: int, seed: int) -> tuple[Array, Array]:
        """Begins an episode, and returns its first observation and state."""

    def hold(self, slot: int) -> Array:
        """Returns the action that holds a robot still in its start pose.

        Actuators with internal state are set as if that action had been applied for a long time.
        """

    def advance(self, slots: Array, actions: Array) -> StepResult: ...

    def predict(self, states: Array, actions: Array) -> Array:
        """Returns the next states under `model`, or NaN where it diverges. No robot is moved."""


def is_sane(values: Array) -> Array:
    """Returns which rows have no NaN, and no value so large that MuJoCo would give up."""
    sane: Array = abs(values).max(axis=-1) < mujoco.mjMAXVAL
    return sane
