"""Residual policy learning (Silver et al. 2018): the frozen source policy plus a correction.

The correction starts at zero. While the critic catches up with the source policy, for the share
`critic_warmup` of the budget, the actor is held still.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from pydantic import Field

import carryover


class Residual(carryover.Method):
    class Options(carryover.Options):
        critic_warmup: float = Field(0.0, ge=0, le=1)

    options: Options
    saved = ()

    def start(self) -> None:
        self._hold_actor()

    def act(self, robots: carryover.Robots, actions: np.ndarray) -> tuple[np.ndarray, bool]:
        return self.context.source_policy(robots.observations) + actions, True

    def after_update(self) -> dict[str, float]:
        if self.progress < self.options.critic_warmup:
            self._hold_actor()
        return {}

    def policy(self) -> Callable[[np.ndarray], np.ndarray]:
        correction, source = self.agent.policy(), self.context.source_policy
        if isinstance(source, carryover.Policy):
            return replace(correction, base=source, training={})
        low, high = self.context.low, self.context.high
        return lambda seen: (source(seen) + correction.unclipped(seen)).clip(low, high)

    def _hold_actor(self) -> None:
        self.agent.zero_actions()
        self.agent.reset_noise()
