"""What lies between a policy and its robot: late actions, noisy readings and their history.

Noise is also added to the positions and velocities that a method such as `atl` reads.
"""

import math
from functools import cached_property

import numpy as np

from carryover.arrays import Array
from carryover.shifts.settings import Fitted, Robot
from carryover.simulation.batched import BatchedEngine
from carryover.simulation.engine import Engine
from carryover.simulation.probing import Copies, copies, try_out


class Sensors:
    """Adds noise to readings: that of the shift `observation_noise`, or after `match` a fit's."""

    saved = ("_noises", "_state_noise", "_late")

    def __init__(self, robot: Robot, engine: Engine, count: int) -> None:
        self._robot, self._engine, self._count = robot, engine, count
        self.noise = robot.observation_noise
        self._noises = np.full((count, 1), self.noise)
        self._state_noise: Array | None = None
        self._late = Delay(0, count, 0)

    def match(self, fitted: Fitted) -> None:
        """Switches to a fit's sensors: noisy positions, and late and noisy velocities."""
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


class History:
    """Stacks `length` steps as [o(t), a(t-1), o(t-1), a(t-2), ...]. None leaves o(t) as it is.

    At an episode's start, the earlier observations are the first, and the actions nearest to zero.
    """

    def __init__(self, length: int | None, low: Array, high: Array) -> None:
        self._length, self._rest = length or 0, np.zeros(low.size).clip(low.ravel(), high.ravel())

    def first(self, observation: Array) -> Array:
        if not self._length:
            return observation
        return np.tile(np.concatenate([observation.ravel(), self._rest]), self._length)

    def after(self, before: Array, actions: Array, observations: Array) -> Array:
        """Returns the histories after a step. Each argument has a row for each robot."""
        if not self._length:
            return observations
        kept = before[:, : before.shape[1] - observations.shape[1] - actions.shape[1]]
        return np.concatenate([observations, actions, kept], axis=1)

    def names(self, observations: list[str], actions: list[str]) -> list[str]:
        names = []
        for ago in range(self._length):
            names += [f"{name}[t-{ago}]" if ago else name for name in observations]
            names += [f"action.{name}[t-{ago + 1}]" for name in actions]
        return names or observations


class Delay:
    """A queue for each robot, of up to `steps` values of `size` entries.

    A part of a step mixes two successive values, which gives a motor the same impulse.
    """

    saved = ("waiting", "steps")

    def __init__(self, steps: float, count: int, size: int) -> None:
        self.steps = np.full(count, float(steps))
        self.waiting = np.zeros((count, math.ceil(steps), size))

    def push(self, slots: Array, values: Array) -> Array:
        """Queues `values`, and returns those that take effect now."""
        if not self.waiting.size:
            return values
        queue = np.concatenate([self.waiting[slots], values[:, None]], axis=1)
        self.waiting[slots] = queue[:, 1:]
        rows, steps = np.arange(len(slots)), self.steps[slots]
        older, newer = (queue[rows, -1 - whole(steps).astype(int)] for whole in (np.ceil, np.floor))
        return np.asarray(newer + (steps % 1 * (older - newer).T).T)


def noisy(values: Array, deviation: Array | float, rng: np.random.Generator) -> Array:
    is_noisy = isinstance(deviation, np.ndarray) or deviation
    return values + deviation * rng.standard_normal(values.shape) if is_noisy else values
