"""Jump-start RL (Uchendu et al. 2022): the source policy drives the first steps of each episode.

Its share falls linearly from `guide_steps` to none at the share `until` of the budget. PPO is
on-policy, so it learns from the agent's own steps alone; the guide's count as target steps all
the same. Evaluation runs the agent without its guide.
"""

from __future__ import annotations

import numpy as np
from pydantic import Field

import carryover


class JumpStart(carryover.Method):
    class Options(carryover.Options):
        guide_steps: int = Field(50, ge=0)
        until: float = Field(0.1, gt=0, le=1)

    options: Options
    saved = ()

    @property
    def guide_steps(self) -> int:
        return int(self.options.guide_steps * max(0.0, 1 - self.progress / self.options.until))

    def act(self, robots: carryover.Robots, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        guided = robots.ages < self.guide_steps
        if guided.any():
            guide = self.context.source_policy(robots.observations)
            actions = np.where(guided[:, None], guide, actions)
        return actions, ~guided

    def after_update(self) -> dict[str, float]:
        return {"guide_steps": self.guide_steps}
