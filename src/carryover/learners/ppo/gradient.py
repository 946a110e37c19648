"""The gradient of `ppo_loss`: by hand, or by autograd when a method adds a loss of its own."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from carryover.arrays import Array
from carryover.learners.network import TwinNetwork
from carryover.learners.ppo.loss import MAX_LOG_RATIO, Samples
from carryover.learners.protocol import ExtraLoss
from carryover.study.ppo import PPO

if TYPE_CHECKING:
    pass

ACTOR, CRITIC = 0, 1


def set_gradient(
    network: TwinNetwork,
    batch: Samples[Array],
    ppo: PPO,
    extra_loss: ExtraLoss | None = None,
    own: Any = (),
) -> tuple[Array, Array]:
    """Returns each sample's log probability ratio and value error."""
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
