"""SAC's distribution of actions: a Gaussian, squashed by tanh."""

import math
from typing import NamedTuple

import numpy as np

from carryover.arrays import Array

MIN_LOG_STD, MAX_LOG_STD = -20, 2
SQUASH_EPSILON = 1e-6


class Draw(NamedTuple):
    """Actions in [-1, 1]: tanh(mean + std * noise), where the actor gives mean and log std."""

    outputs: Array
    spread: Array
    actions: Array
    log_prob: Array


def draw(outputs: Array, noise: Array) -> Draw:
    size = noise.shape[-1]
    log_std = np.minimum(np.maximum(outputs[:, size:], MIN_LOG_STD), MAX_LOG_STD)
    spread = np.exp(log_std) * noise
    actions = np.tanh(outputs[:, :size] + spread)
    terms = noise * noise / 2 + log_std + np.log(1 + SQUASH_EPSILON - actions * actions)
    log_prob = terms @ np.full(size, -1, np.float32) - size * math.log(2 * math.pi) / 2
    return Draw(outputs, spread, actions, log_prob)
