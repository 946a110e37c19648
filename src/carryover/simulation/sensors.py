"""From a robot's true observations and states to its readings of them."""

from functools import cached_property

import numpy as np

from carryover.arrays import Array
from carryover.shifts.settings import Fitted, Robot
from carryover.shifts.signals import Delay, noisy
from carryover.simulation.batched import BatchedEngine
from carryover.simulation.engine import Engine
from carryover.simulation.probing import Copies, copies, try_out


class Sensors:
    """They add the shift `observation_noise`, of at most the robot's, until they `match` a fit."""

    saved = ("_noises", "_state_noise", "_late")

    def __init__(self, robot: Robot, engine: Engine, count: int) -> None:
        self._robot, self._engine, self._count = robot, engine, count
        self.noise = robot.observation_noise
        self._noises = np.full((count, 1), self.noise)
        self._state_noise: Array | None = None
        self._late = Delay(0, count, 0)

    def match(self, fitted: Fitted) -> None:
        """Noisy positions and late, noisy velocities, from which the observations are made."""
        self._late = Delay(fitted.velocity_delay, self._count, self._engine.model.nv)
        self._state_noise = np.array(fitted.noise)

    @property
    def is_fitted(self) -> bool:
        return self._state_noise is not None

    def clear(self, slot: int, noise: float | None) -> None:
        self._late.waiting[slot] = 0
        if noise is not None:
            self._noises[slot] = noise

    def read(
        self, slots: Array, observations: Array, states: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        if self._state_noise is None:
            noise = self._noises[slots] if self.noise else 0
            return noisy(observations, noise, rng), noisy(states, noise, rng)
        split = self._engine.model.nq
        late = np.hstack([states[:, :split], self._late.push(slots, states[:, split:])])
        read = noisy(late, self._state_noise, rng)
        if type(self._engine) is BatchedEngine:
            return self._engine.observe(read), read
        observations, (entries, sources, low, high) = observations.copy(), self._copies
        observations[:, entries] = read[:, sources].clip(low, high)
        return observations, read

    @cached_property
    def _copies(self) -> Copies:
        return copies(try_out(self._robot))
