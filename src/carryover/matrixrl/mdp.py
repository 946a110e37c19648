"""Linear-transition MDPs, and families of them that differ only in their cores."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from carryover.arrays import Array
from carryover.matrixrl.features import Features
from carryover.matrixrl.gram import inner

MOST_DRAWS = 400
MOST_DRAWN_NUMBERS = 2_000_000


@dataclass(frozen=True)
class World:
    """What a learner knows. `rewards` is (A, S), and `start` a distribution over states."""

    features: Features
    rewards: Array
    start: Array
    horizon: int
    episodes: int

    @property
    def steps(self) -> int:
        """The steps of one task, T: its episodes times their horizon."""
        return self.episodes * self.horizon


@dataclass(frozen=True)
class MdpTask:
    """A true core, and the seed of its steps."""

    core: Array
    noise: tuple[int, ...]


@dataclass(frozen=True)
class Cores:
    """A distribution of cores, with its exact mean and its exact E‖M − mean‖²."""

    mean: Array
    variance: float
    draw: Callable[[np.random.Generator], Array]

    def variance_around(self, bias: Array) -> float:
        """Returns the cores' mean squared distance from the bias W: Var_W = E‖M − W‖²."""
        return self.variance + float(inner(self.mean - bias, self.mean - bias))

    def deviations_around(self, *biases: Array) -> list[float]:
        """Returns the cores' mean distance from each bias W, E‖M − W‖, from a fixed sample."""
        rng = np.random.default_rng(0)
        draws = min(MOST_DRAWS, MOST_DRAWN_NUMBERS // self.mean.size)
        cores = np.array([self.draw(rng) for _ in range(draws)])
        return [float(np.linalg.matrix_norm(cores - bias).mean()) for bias in biases]


@dataclass(frozen=True)
class TaskFamily:
    world: World
    cores: Cores

    def tasks(self, count: int, *stream: int) -> list[MdpTask]:
        """Draws `count` tasks. Each has its own seeds, so adding tasks changes no other."""
        return [
            MdpTask(
                self.cores.draw(np.random.default_rng((*stream, index, 1))), (*stream, index, 2)
            )
            for index in range(count)
        ]
