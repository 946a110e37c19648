"""Kickstarting (Schmitt et al. 2018): PPO plus a fading distillation loss toward the source policy.

The loss is the cross-entropy from the teacher to the student on the student's own states. Its
weight falls linearly to zero at the share `until` of the budget.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

import carryover

if TYPE_CHECKING:
    from torch import Tensor


def cross_entropy(
    teacher: Tensor, teacher_log_std: Tensor, mean: Tensor, log_std: Tensor
) -> Tensor:
    """Returns the mean cross-entropy between two diagonal Gaussians, up to a constant."""
    spread = (2 * teacher_log_std).exp() + (mean - teacher).square()
    return (log_std + spread / (2 * (2 * log_std).exp())).sum(dim=-1).mean()


class Kickstarting(carryover.Method):
    class Options(carryover.Options):
        weight: float = Field(1.0, ge=0)
        until: float = Field(0.3, gt=0, le=1)

    options: Options
    saved = ()

    def start(self) -> None:
        # A plain function has no noise of its own, so it takes the student's first.
        log_std = self.context.source_log_std
        self._log_std = np.array(self.agent.log_std if log_std is None else log_std)

    @property
    def weight(self) -> float:
        return float(self.options.weight * max(0.0, 1 - self.progress / self.options.until))

    def loss(self) -> Callable[[Tensor, Tensor, Tensor], Tensor] | None:
        return self._distillation if self.weight else None

    def after_update(self) -> dict[str, float]:
        return {"distillation_weight": self.weight}

    def _distillation(self, observations: Tensor, mean: Tensor, log_std: Tensor) -> Tensor:
        teacher = self.context.source_policy(observations.numpy()), self._log_std
        teacher_mean, teacher_log_std = map(mean.new_tensor, teacher)
        return self.weight * cross_entropy(teacher_mean, teacher_log_std, mean, log_std)
