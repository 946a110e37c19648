"""SAC's update: the critics, and after every `actor_delay` of their steps, the actor."""

import math

import numpy as np

from carryover.learners.off_policy.learner import OffPolicyLearner
from carryover.learners.protocol import Batch, ExtraLoss, Hooks
from carryover.learners.sac.agent import Agent
from carryover.learners.sac.gradient import set_actor_gradient, set_critic_gradient


class Learner(OffPolicyLearner[Agent]):
    def iterate(self, hooks: Hooks, steps_left: int, progress: float) -> dict[str, float]:
        scalars = super().iterate(hooks, steps_left, progress)
        return scalars | {"temperature": self.agent.temperature}

    @staticmethod
    def update(
        agent: Agent, batch: Batch, extra_loss: ExtraLoss | None, rng: np.random.Generator
    ) -> dict[str, float]:
        sac, shape = agent.settings, batch.actions.shape
        agent.updates, agent.is_new = agent.updates + 1, False
        noise = rng.standard_normal(shape, dtype=np.float32)
        scalars = {"critic_loss": set_critic_gradient(agent, batch, noise)}
        agent.step("critics")
        agent.move_targets(sac.tau)
        if agent.updates % sac.actor_delay == 0 and agent.updates > agent.held_until:
            noise = rng.standard_normal(shape, dtype=np.float32)
            scalars["actor_loss"], scalars["entropy"] = set_actor_gradient(
                agent, batch.observations, noise, extra_loss
            )
            agent.step("actor")
            if sac.tune_temperature:
                agent.step("log_temperature")
            if agent.own and extra_loss:
                agent.own.step(sac.learning_rate, math.inf)
        return scalars
