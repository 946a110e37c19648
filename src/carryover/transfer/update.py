"""PPO's arithmetic: advantages, and the clipped objective's gradient (Schulman et al. 2017)."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from carryover.arrays import Array
from carryover.study.ppo import PPO
from carryover.transfer.agent import ACTOR, CRITIC
from carryover.transfer.network import TwinNetwork

ExtraLoss = Callable[[Tensor, Tensor, Tensor], Tensor]
"""From raw observations, the actor's means and its log standard deviations to a scalar."""


class Samples(NamedTuple):
    observations: Tensor
    inputs: Tensor
    actions: Tensor
    log_probs: Tensor
    advantages: Tensor
    returns: Tensor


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
) -> tuple[Tensor, Tensor]:
    """Differentiate -surrogate + (value error)²/2 - entropy bonus + the method's own loss.

    Returns each sample's log probability ratio and value error.
    """
    values = network.forward(batch.inputs)
    mean, log_std = values[-1][ACTOR], network.spare
    count, size = mean.shape
    precision = log_std.neg().exp_()
    noise = (batch.actions - mean).mul_(precision)
    squares = noise.square()
    log_ratio = squares.sum(1).mul_(-0.5).sub_(batch.log_probs)
    log_ratio -= float(log_std.sum()) + size * math.log(2 * math.pi) / 2
    ratio = log_ratio.clamp(max=20).exp_()
    unclipped = (ratio - 1).mul_(batch.advantages.sign()) <= ppo.clip
    weight = ratio.mul_(batch.advantages).mul_(unclipped).mul_(-1 / count)
    value_error = values[-1][CRITIC, :, 0] - batch.returns

    slope = torch.zeros_like(values[-1])
    torch.mul(noise.mul_(precision), weight[:, None], out=slope[ACTOR])
    slope[CRITIC, :, 0] = value_error / count
    torch.mv(squares.sub_(1).T, weight, out=network.spare_gradient).sub_(ppo.entropy_bonus)
    if extra_loss:
        outputs = mean.clone().requires_grad_(), log_std.clone().requires_grad_()
        loss = extra_loss(batch.observations, *outputs)
        if loss.requires_grad:
            extra = torch.autograd.grad(loss, outputs, materialize_grads=True)
            slope[ACTOR] += extra[0]
            network.spare_gradient += extra[1]
    network.backward(values, slope)
    return log_ratio, value_error


def minibatches(samples: Samples, size: int, rng: np.random.Generator) -> list[Samples]:
    """One epoch: the samples shuffled, in parts of nearly equal size."""
    order = torch.from_numpy(rng.permutation(len(samples.inputs)))
    parts = math.ceil(len(order) / size)
    columns = (column.index_select(0, order).tensor_split(parts) for column in samples)
    return [Samples(*batch) for batch in zip(*columns, strict=True)]
