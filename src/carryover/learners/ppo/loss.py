"""PPO's objective (Schulman et al. 2017, arXiv 1707.06347).

Plain PPO uses its derivative in gradient.py, written by hand because that is faster. Change the two
together: a test holds them equal.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from carryover.arrays import Array
from carryover.learners.ppo.settings import PPO

if TYPE_CHECKING:
    from torch import Tensor

MAX_LOG_RATIO = 20

Column = TypeVar("Column")


class Samples(NamedTuple, Generic[Column]):
    """`inputs` are normalised `observations`. `log_probs` are those of the policy that acted."""

    observations: Column
    inputs: Column
    actions: Column
    log_probs: Column
    advantages: Column
    returns: Column


def ppo_loss(
    mean: Tensor, log_std: Tensor, value: Tensor, batch: Samples[Tensor], ppo: PPO
) -> Tensor:
    """Minus Eq. 9: the clipped surrogate of Eq. 7, the value error and the entropy bonus."""
    noise = (batch.actions - mean) / log_std.exp()
    log_prob = (-noise.square() / 2 - log_std - math.log(2 * math.pi) / 2).sum(-1)
    ratio = (log_prob - batch.log_probs).clamp(max=MAX_LOG_RATIO).exp()
    clipped = ratio.clamp(1 - ppo.clip, 1 + ppo.clip)
    surrogate = (ratio * batch.advantages).minimum(clipped * batch.advantages).mean()
    value_error = (value - batch.returns).square().mean() / 2
    entropy = (log_std + math.log(2 * math.pi * math.e) / 2).sum()
    return -surrogate + value_error - ppo.entropy_bonus * entropy


def advantages(
    rewards: Array, values: Array, next_values: Array, terminated: Array, ended: Array, ppo: PPO
) -> Array:
    """Generalised advantage estimates (Eq. 11); all arrays are (time, robots).

    An episode cut by the time limit is bootstrapped from its last observation, and nothing
    flows back across a reset.
    """
    estimates: Array = rewards + ppo.gamma * next_values * ~terminated - values
    carry = ppo.gamma * ppo.gae_lambda * ~ended
    for time in reversed(range(len(rewards) - 1)):
        estimates[time] += carry[time] * estimates[time + 1]
    return estimates
