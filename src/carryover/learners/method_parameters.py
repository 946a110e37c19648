"""A method's own loss and torch parameters, which a learner trains beside the agent's."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from carryover.arrays import Array
from carryover.errors import RunError
from carryover.learners.adam import EPSILON


class MethodParameters:
    saved = ("tensors", "optimiser")

    def __init__(self, tensors: Sequence[torch.Tensor]) -> None:
        if not all(isinstance(tensor, torch.Tensor) and tensor.is_leaf for tensor in tensors):
            raise RunError(
                "`parameters` must return torch parameters, as `model.parameters()` does"
            )
        self.tensors = [tensor for tensor in tensors if tensor.requires_grad]
        self.optimiser = torch.optim.Adam(tensors, eps=EPSILON, fused=True)

    def step(self, rate: float, max_norm: float) -> None:
        torch.nn.utils.clip_grad_norm_(self.tensors, max_norm)
        self.optimiser.param_groups[0]["lr"] = rate
        self.optimiser.step()
        self.optimiser.zero_grad()


def loss_gradients(
    loss: Callable[..., object],
    observations: Array,
    mean: Array,
    log_std: Array,
    parameters: MethodParameters | None,
) -> list[Array]:
    """Returns the gradients of a method's loss at `mean` and `log_std`, and sets `parameters`'."""
    leaves = [
        torch.tensor(each, dtype=torch.float32, requires_grad=True) for each in (mean, log_std)
    ]
    value = loss(torch.tensor(observations, dtype=torch.float32), *leaves)
    if isinstance(value, torch.Tensor) and value.requires_grad:
        torch.autograd.backward(
            value, inputs=[*leaves, *(parameters.tensors if parameters else [])]
        )
    return [np.zeros(x.shape, np.float32) if x.grad is None else x.grad.numpy() for x in leaves]
