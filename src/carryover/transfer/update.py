"""PPO's arithmetic: advantages, and the clipped objective's gradient (Schulman et al. 2017)."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from carryover.arrays import Array
from carryover.study.ppo import PPO
from carryover.transfer.agent import ACTOR, CRITIC
from carryover.transfer.network import TwinNetwork

if TYPE_CHECKING:
    from torch import Tensor

MAX_LOG_RATIO = 20

ExtraLoss = Callable[["Tensor", "Tensor", "Tensor"], "Tensor"]
"""From raw observations, the actor's means and its log standard deviations to a scalar."""


class Samples(NamedTuple):
    observations: Array
    inputs: Array
    actions: Array
    log_probs: Array
    advantages: Array
    returns: Array


def advantages(
    rewards: Array, values: Array, next_values: Array, terminated: Array, ended: Array, ppo: PPO
) -> Array:
    """Generalised advantage estimates; all arrays are (time, robots).

    An episode cut by the time limit is bootstrapped from its last observation, and nothing
    flows back across a reset.
    """
    estimates: Array = rewards + ppo.gamma * next_values * ~terminated - values
    carry = ppo.gamma * ppo.gae_lambda * ~ended
    for time in reversed(range(len(rewards) - 1)):
        estimates[time] += carry[time] * estimates[time + 1]
    return estimates


def set_gradient(
    network: TwinNetwork, batch: Samples, ppo: PPO, extra_loss: ExtraLoss | None = None
) -> tuple[Array, Array]:
    """Differentiate -surrogate + (value error)²/2 - entropy bonus + the method's own loss.

    Returns each sample's log probability ratio and value error.
    """
    values = network.forward(batch.inputs)
    mean, log_std = values[-1][ACTOR], network.extra
    count, size = mean.shape
    precision = np.exp(-log_std)
    noise = (batch.actions - mean) * precision
    squares = noise * noise
    log_ratio = squares @ np.full(size, -0.5, np.float32) - batch.log_probs
    log_ratio -= float(log_std.sum()) + size * math.log(2 * math.pi) / 2
    ratio = np.exp(np.minimum(log_ratio, MAX_LOG_RATIO))
    unclipped = (ratio - 1) * np.sign(batch.advantages) <= ppo.clip
    weight = ratio * batch.advantages * unclipped / -count
    value_error = values[-1][CRITIC, :, 0] - batch.returns

    gradient = np.zeros_like(values[-1])
    gradient[ACTOR] = noise * precision * weight[:, None]
    gradient[CRITIC, :, 0] = value_error / count
    network.extra_gradient[:] = weight @ (squares - 1) - ppo.entropy_bonus
    if extra_loss:
        import torch

        outputs = [torch.tensor(array, requires_grad=True) for array in (mean, log_std)]
        loss = extra_loss(torch.from_numpy(batch.observations), *outputs)
        if loss.requires_grad:
            extra = torch.autograd.grad(loss, outputs, materialize_grads=True)
            gradient[ACTOR] += extra[0].numpy()
            network.extra_gradient += extra[1].numpy()
    network.backward(values, gradient)
    return log_ratio, value_error


def minibatches(samples: Samples, size: int, rng: np.random.Generator) -> list[Samples]:
    """One epoch: the samples shuffled, in parts of nearly equal size."""
    order = rng.permutation(len(samples.inputs))
    parts = np.array_split(order, math.ceil(len(order) / size))
    return [Samples(*(column.take(part, axis=0) for column in samples)) for part in parts]
