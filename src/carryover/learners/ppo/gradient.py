"""The gradient of `ppo_loss`: by hand, or by autograd when a method adds a loss of its own."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from carryover.arrays import Array
from carryover.learners.ppo.loss import MAX_LOG_RATIO, Samples, ppo_loss
from carryover.learners.ppo.network import TwinNetwork
from carryover.learners.ppo.settings import PPO
from carryover.learners.protocol import ExtraLoss

ACTOR, CRITIC = 0, 1


def set_gradient(
    network: TwinNetwork,
    batch: Samples[Array],
    ppo: PPO,
    extra_loss: ExtraLoss | None = None,
    own: Sequence[Any] = (),
) -> tuple[Array, Array]:
    """Fill the network's gradient. Gives each sample's log probability ratio and value error."""
    values = network.forward(batch.inputs)
    mean, log_std, value = values[-1][ACTOR], network.extra, values[-1][CRITIC, :, 0]
    precision = np.exp(-log_std)
    noise = (batch.actions - mean) * precision
    squares = noise * noise
    log_ratio = squares @ np.full(len(log_std), -0.5, np.float32) - batch.log_probs
    log_ratio -= float(log_std.sum()) + len(log_std) * math.log(2 * math.pi) / 2
    value_error, at_outputs = value - batch.returns, np.zeros_like(values[-1])
    if extra_loss:
        gradients = _by_autograd((mean, log_std, value), batch, ppo, extra_loss, own)
    else:
        ratio = np.exp(np.minimum(log_ratio, MAX_LOG_RATIO))
        unclipped = (ratio - 1) * np.sign(batch.advantages) <= ppo.clip
        weight = ratio * batch.advantages * unclipped / -len(ratio)
        gradients = [
            noise * precision * weight[:, None],
            weight @ (squares - 1) - ppo.entropy_bonus,
            value_error / len(ratio),
        ]
    at_outputs[ACTOR], network.extra_gradient[:], at_outputs[CRITIC, :, 0] = gradients
    network.backward(values, at_outputs)
    return log_ratio, value_error


def _by_autograd(
    outputs: tuple[Array, ...],
    batch: Samples[Array],
    ppo: PPO,
    extra_loss: ExtraLoss,
    own: Sequence[Any],
) -> list[Array]:
    """The gradients at `outputs`. The parameters `own` get theirs too."""
    import torch

    mean, log_std, value = leaves = [torch.tensor(each, requires_grad=True) for each in outputs]
    tensors = Samples(*map(torch.from_numpy, batch))
    loss = ppo_loss(mean, log_std, value, tensors, ppo) + extra_loss(
        tensors.observations, mean, log_std
    )
    torch.autograd.backward(loss, inputs=[*leaves, *own])
    return [np.asarray(leaf.grad) for leaf in leaves]
