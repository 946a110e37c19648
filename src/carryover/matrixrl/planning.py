"""Dynamic programming, batched over tasks. A policy is (H, tasks, S) and holds pairs' indices."""

import numpy as np

from carryover.matrixrl.gram import Array, Indices
from carryover.matrixrl.mdp import World


def optimistic_values(world: World, rewards: Array, cores: Array, bonus: Array) -> Array:
    """Q = r + φᵀMΨᵀv + β‖φ‖_{V⁻¹}‖Ψᵀv‖, of the shape (H, tasks, A, S).

    `rewards` and `bonus`, which is β‖φ‖_{V⁻¹}, are (tasks, pairs).
    """
    features, horizon = world.features, world.horizon
    q = np.empty((horizon, *bonus.shape))
    by_action = q.reshape(horizon, len(bonus), *world.rewards.shape)
    floor, ceiling = np.array(0.0), np.array(float(horizon))
    q[:] = rewards
    for step in range(horizon - 1, 0, -1):
        values = np.minimum(np.maximum.reduce(by_action[step], 1), ceiling)
        projected = features.project(np.maximum(values, floor))
        before = q[step - 1]
        before += features.predict(np.matvec(cores, projected))
        before += bonus * np.sqrt(np.vecdot(projected, projected, keepdims=True))
    return by_action


def greedy(q: Array) -> Indices:
    states = q.shape[-1]
    return np.asarray(q.argmax(-2) * states + np.arange(states))


def policy_values(world: World, cores: Array, policy: Indices) -> Array:
    """Each task's expected return from the start."""
    features, tasks = world.features, len(cores)
    rewards = world.rewards.take(policy)
    cells = policy + world.rewards.size * np.arange(tasks)[:, None]
    values = rewards[-1]
    for step in range(world.horizon - 2, -1, -1):
        expected = features.predict(np.matvec(cores, features.project(values)))
        values = rewards[step] + expected.take(cells[step])
    return np.asarray(values @ world.start)


def optimal_values(world: World, cores: Array) -> Array:
    no_bonus = np.zeros((len(cores), world.rewards.size))
    q = optimistic_values(world, world.rewards.reshape(1, -1), cores, no_bonus)
    return policy_values(world, cores, greedy(q))
