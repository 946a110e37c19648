"""A method's own torch parameters, which a learner trains beside the agent's."""

from collections.abc import Sequence

import torch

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
