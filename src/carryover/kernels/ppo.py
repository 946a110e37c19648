"""PPO's equations (Schulman et al. 2017, arXiv 1707.06347).

The gradients are written by hand, and tests hold them to autograd.
"""

import numpy as np

from carryover.arrays import Array
from carryover.kernels.compiler import (
    BoolMatrix,
    DoubleMatrix,
    Indices,
    Matrix,
    Single,
    Stack,
    Vector,
    kernel,
)
from carryover.kernels.functions import HALF, HALF_LOG_TAU, ONE, ZERO, F, exp

MAX_LOG_RATIO = F(20)


@kernel
def gaussian(mean: Matrix, log_std: Vector, noise: Matrix) -> tuple[Matrix, Vector]:
    """The actions that standard normal `noise` gives, and their log-densities."""
    actions, log_probs = np.empty(mean.shape, F), np.zeros(len(mean), F)
    for j in range(len(log_std)):
        std = exp(log_std[j])
        for i in range(len(mean)):
            actions[i, j] = mean[i, j] + std * noise[i, j]
            log_probs[i] -= HALF * noise[i, j] * noise[i, j] + log_std[j] + HALF_LOG_TAU
    return actions, log_probs


@kernel
def advantages(
    rewards: DoubleMatrix,
    values: Matrix,
    next_values: Matrix,
    terminated: BoolMatrix,
    ended: BoolMatrix,
    gamma: float,
    gae_lambda: float,
) -> Array:
    """Generalised advantage estimates (Eq. 11 and 12). All arrays are (time, robots).

    An episode cut by the time limit is bootstrapped from its last observation, and nothing
    flows back across a reset.
    """
    estimates = np.empty(rewards.shape)
    for robot in range(rewards.shape[1]):
        later = 0.0
        for time in range(len(rewards) - 1, -1, -1):
            at = time, robot
            delta = rewards[at] + (0.0 if terminated[at] else gamma * next_values[at]) - values[at]
            later = estimates[at] = delta + (0.0 if ended[at] else gamma * gae_lambda * later)
    return estimates


@kernel
def actor_gradients(
    mean: Matrix,
    log_std: Vector,
    rows: Indices,
    actions: Matrix,
    old_log_probs: Vector,
    advantages: Vector,
    clip: Single,
    entropy_bonus: Single,
) -> tuple[Stack, Vector, Vector]:
    """Returns the gradients of minus Eq. 9's actor terms, on the samples in `rows`:

        loss = -mean(min(ratio * advantage, clip(ratio) * advantage)) - entropy_bonus * entropy

    Returns the gradients at `mean` and at `log_std`, and the log of each ratio.
    """
    count, size = mean.shape
    at_mean, at_log_std = np.empty((1, count, size), F), np.full(size, -entropy_bonus, F)
    log_ratios, precision, noise = np.empty(count, F), np.empty(size, F), np.empty((count, size), F)
    for j in range(size):
        precision[j] = exp(-log_std[j])
    for i, row in enumerate(rows):
        log_prob = ZERO
        for j in range(size):
            noise[i, j] = (actions[row, j] - mean[i, j]) * precision[j]
            log_prob -= HALF * noise[i, j] * noise[i, j] + log_std[j] + HALF_LOG_TAU
        log_ratios[i] = log_prob - old_log_probs[row]
    at_log_probs = np.empty(count, F)
    for i in range(count):
        ratio, advantage = exp(min(log_ratios[i], MAX_LOG_RATIO)), advantages[rows[i]]
        is_clipped = (ratio - ONE if advantage > ZERO else ONE - ratio) > clip
        at_log_probs[i] = ZERO if is_clipped else -ratio * advantage / F(count)
    for i in range(count):
        for j in range(size):
            at_mean[0, i, j] = at_log_probs[i] * noise[i, j] * precision[j]
            at_log_std[j] += at_log_probs[i] * (noise[i, j] * noise[i, j] - ONE)
    return at_mean, at_log_std, log_ratios
