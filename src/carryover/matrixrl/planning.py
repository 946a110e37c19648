"""Dynamic programming for many tasks at once.

Tasks are the last axis of values and policies, so that NumPy's inner loops are long however small
the MDP is. A policy is (H, S, tasks) and holds pairs' indices. Cores are (tasks, d, d′).
"""

from collections.abc import Sequence

import numpy as np

from carryover.arrays import Array
from carryover.matrixrl.gram import Indices
from carryover.matrixrl.mdp import World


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
