"""Jump-start RL (Uchendu et al. 2022): the source policy drives the first steps of each episode.

Its share falls linearly from `guide_steps` to none at the share `until` of the budget. PPO is
on-policy, so it learns from the agent's own steps alone; the guide's count as target steps all
the same. Evaluation runs the agent without its guide.
"""

import numpy as np

from carryover.arrays import Array
from carryover.transfer.method import Method
from carryover.transfer.worlds import Robots


class JumpStart(Method):
    saved = ()

    @property
    def guide_steps(self) -> int:
        options = self.context.options
        return int(options["guide_steps"] * max(0.0, 1 - self.progress / options["until"]))

    def act(self, robots: Robots, actions: Array) -> tuple[Array, Array]:
        guided = robots.ages < self.guide_steps
        if guided.any():
            guide = self.context.source_policy(robots.observations)
            actions = np.where(guided[:, None], guide, actions)
        return actions, ~guided

    def after_update(self) -> dict[str, float]:
        return {"guide_steps": self.guide_steps}


METHOD = JumpStart
