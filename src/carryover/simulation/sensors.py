"""From a robot's true observations and states to its readings of them."""

import numpy as np

from carryover.arrays import Array
from carryover.shifts.settings import Fitted
from carryover.shifts.signals import Delay, noisy
from carryover.simulation.batched import BatchedEngine
from carryover.simulation.engine import Engine


class Sensors:
    """They add the shift `observation_noise`, of at most `noise`, until they `match` a fit."""

    saved = ("_noises", "_state_noise", "_late", "_shown")

    def __init__(self, engine: Engine, count: int, noise: float) -> None:
        self._engine, self._count, self.noise = engine, count, noise
        self._noises = np.full((count, 1), float(noise))
        self._state_noise: Array | None = None
        self._late, self._shown = Delay(0, count, *np.zeros((2, 0))), np.zeros((2, 0), dtype=int)

    def match(self, fitted: Fitted) -> None:
        """Noisy positions and late, noisy velocities, from which the observations are made."""
        unbounded = np.full(self._engine.model.nv, np.inf)
        self._late = Delay(fitted.velocity_delay, self._count, -unbounded, unbounded)
        self._state_noise, self._shown = np.array(fitted.noise), shown_entries(self._engine)

    @property
    def is_fitted(self) -> bool:
        return self._state_noise is not None

    def clear(self, slot: int, noise: float | None) -> None:
        self._late.clear(slot)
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
        observations = observations.copy()
        observations[:, self._shown[0]] = read[:, self._shown[1]]
        return observations, read


def shown_entries(engine: Engine) -> Array:
    """The entries of an observation that are copies of the state's, and those of the state."""
    engine.start(0, 0)
    step = engine.advance(np.arange(1), (0.4 * engine.low + 0.6 * engine.high)[None])
    observation, state = step.observations[0], step.states[0]
    return np.argwhere((observation[:, None] == state) & (state != 0)).T
