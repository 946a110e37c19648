"""Kickstarting (Schmitt et al. 2018): PPO plus a fading distillation loss toward the source policy.

The loss is the cross-entropy from the teacher to the student on the student's own states. Its
weight falls linearly to zero at the share `until` of the budget.
"""

import numpy as np
import torch
from torch import Tensor

from carryover.transfer.method import Method
from carryover.transfer.update import ExtraLoss


def cross_entropy(
    teacher: Tensor, teacher_log_std: Tensor, mean: Tensor, log_std: Tensor
) -> Tensor:
    """Between two diagonal Gaussians, less a constant; averaged over the batch."""
    spread = (2 * teacher_log_std).exp() + (mean - teacher).square()
    return (log_std + spread / (2 * (2 * log_std).exp())).sum(dim=-1).mean()


class Kickstarting(Method):
    saved = ()

    def start(self) -> None:
        # A plain function has no noise of its own, so it is lent the student's first.
        network = self.context.source_network
        self._log_std = torch.tensor(network.training["log_std"] if network else self.agent.log_std)

    @property
    def weight(self) -> float:
        options = self.context.options
        return float(options["weight"] * max(0.0, 1 - self.progress / options["until"]))

    def loss(self) -> ExtraLoss | None:
        return self._distillation if self.weight else None

    def after_update(self) -> dict[str, float]:
        return {"distillation_weight": self.weight}

    def _distillation(self, observations: Tensor, mean: Tensor, log_std: Tensor) -> Tensor:
        teacher = self.context.source_policy(observations.numpy()).astype(np.float32)
        return self.weight * cross_entropy(torch.from_numpy(teacher), self._log_std, mean, log_std)


METHOD = Kickstarting
