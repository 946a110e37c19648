"""Jump-start RL (Uchendu et al. 2022): the source policy drives the first steps of each episode.

Its share falls linearly from `guide_steps` to none at the share `until` of the budget. The paper's
learners are off-policy, and learn from the guide's steps too. PPO cannot, so it imitates them.
They count as target steps. Evaluation runs the agent without its guide.
"""

from __future__ import annotations

import numpy as np
from pydantic import Field

import carryover


class JumpStart(carryover.Method):
    class Options(carryover.Options):
        guide_steps: int = Field(1000, ge=0)
        until: float = Field(0.3, gt=0, le=1)

    options: Options
    works_with = ("ppo", "sac")
    saved = ()

    def start(self) -> None:
        self._guided: list[np.ndarray] = []

    @property
    def guide_steps(self) -> int:
        return int(self.options.guide_steps * max(0.0, 1 - self.progress / self.options.until))

    def act(
        self, robots: carryover.Robots, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | bool]:
        guided = robots.ages < self.guide_steps
        self._guided.append(guided)
        if guided.any():
            guide = self.context.source_policy(robots.observations)
            if self.context.learner == "ppo":
                # The guide explores as the agent does, so that it shows how to recover from a slip.
                guide = guide + actions - self.agent.policy().unclipped(robots.observations)
            actions = np.where(guided[:, None], guide, actions)
        return actions, self.context.learner == "ppo" or ~guided

    def actor_advantages(self, rollout: carryover.Rollout, advantages: np.ndarray) -> np.ndarray:
        """Returns advantages that, on guided steps, reward actions toward the guide's."""
        if not (guided := np.array(self._guided)).any():
            return advantages
        observations = rollout.steps.observations[guided]
        mean = self.agent.policy().unclipped(observations)
        toward = self.context.source_policy(observations) - mean
        gains = ((rollout.sampled[guided] - mean) * toward).sum(axis=-1)
        unguided = advantages[~guided]
        mixed = advantages - (unguided.mean() if unguided.size else 0)
        mixed[guided] = gains * advantages.std() / (gains.std() or 1)
        return np.asarray(mixed)

    def after_update(self) -> dict[str, float]:
        self._guided.clear()
        return {"guide_steps": self.guide_steps}
