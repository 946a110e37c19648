"""Linear-transition MDPs, families of them that differ in their cores, and dynamic programming.

Tasks are the last axis of values and policies, so that NumPy's inner loops are long however small
the MDP is. A policy is (H, S, tasks) and holds pairs' indices. Cores are (tasks, d, d′).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from carryover.arrays import Array
from carryover.matrixrl.features import Features
from carryover.matrixrl.gram import Indices, inner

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


def optimistic_values(world: World, rewards: Array, cores: Array, bonus: Array) -> Array:
    """Q = r + φᵀMΨᵀv + β‖φ‖_{V⁻¹}‖Ψᵀv‖, of the shape (H, A, S, tasks).

    `rewards` and `bonus`, which is β‖φ‖_{V⁻¹}, are (pairs, tasks).
    """
    features, horizon = world.features, world.horizon
    cores, bonus = np.ascontiguousarray(cores.transpose(1, 2, 0)), np.ascontiguousarray(bonus)
    q = np.empty((horizon, *bonus.shape))
    by_action = q.reshape(horizon, *world.rewards.shape, -1)
    ceiling = np.array(float(horizon))
    q[:] = rewards
    for step in range(horizon - 1, 0, -1):
        values = np.minimum(np.maximum.reduce(by_action[step], initial=0.0), ceiling)
        projected = features.project(values)
        before = q[step - 1]
        before += features.predict(np.einsum("ijt,jt->it", cores, projected))
        before += bonus * np.sqrt(np.vecdot(projected.T, projected.T))
    return by_action


def greedy(q: Array) -> Indices:
    # This is `argmax`, which is several times slower along an axis as short as the actions'.
    pairs = np.arange(q.shape[1] * q.shape[2]).reshape(*q.shape[1:3], 1)
    return np.asarray(((q == q.max(1, keepdims=True)) * pairs).max(1))


def policy_values(world: World, cores: Array, policies: Sequence[Indices]) -> Array:
    """The expected return from the start, (tasks, policies)."""
    features, tasks, count = world.features, len(cores), len(policies)
    pairs = np.ascontiguousarray(np.array(policies).transpose(1, 3, 2, 0))
    rewards = world.rewards.take(pairs)
    first_cells = np.arange(tasks)[:, None, None] * world.rewards.size * count + np.arange(count)
    values = rewards[-1]
    for step in range(world.horizon - 2, -1, -1):
        expected = features.predict(cores @ features.project(values))
        values = rewards[step] + expected.take(pairs[step] * count + first_cells)
    return np.asarray(world.start @ values)


def optimal_values(world: World, cores: Array) -> Array:
    no_bonus = np.zeros((world.rewards.size, len(cores)))
    q = optimistic_values(world, world.rewards.reshape(-1, 1), cores, no_bonus)
    return policy_values(world, cores, [greedy(q)])[:, 0]
