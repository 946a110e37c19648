"""SAC's update: the critics, and after every `actor_delay` of their steps, the actor."""

import math

import numpy as np

from carryover.arrays import Array
from carryover.kernels import sac as equations
from carryover.learners import protocol
from carryover.learners.off_policy.learner import OffPolicyLearner
from carryover.learners.protocol import Batch, ExtraLoss, Hooks
from carryover.learners.sac.agent import Agent


class Learner(OffPolicyLearner[Agent]):
    __doc__ = protocol.Learner.__doc__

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
            if agent.method_parameters and (extra_loss or agent.weight_loss):
                agent.method_parameters.step(sac.learning_rate, math.inf)
        return scalars


def set_critic_gradient(agent: Agent, batch: Batch, noise: Array) -> float:
    """Sets the critics' gradient, and returns their loss.

    With batch norm there are no target networks (CrossQ, Bhatt et al. 2024). The current and next
    steps then go through the critics together, to share their batch statistics.
    """
    rows = len(batch.rewards)
    inputs = agent.inputs(both := np.concatenate([batch.observations, batch.next_observations]))
    outputs = agent.actor.act(inputs[rows:])
    next_actions, next_log_probs, _ = equations.squashed_gaussian(outputs, noise)
    actions = np.concatenate([agent.to_unit(batch.actions), next_actions])
    pairs = np.concatenate([inputs, both[:, agent.observation_size :], actions], axis=1)
    q = agent.critics.forward(pairs[:rows] if agent.targets else pairs, training=True)
    next_q = agent.targets.forward(pairs[rows:]) if agent.targets else q
    loss, at_q = equations.critic_loss(
        q, next_q, next_log_probs, batch.rewards, batch.terminated, agent.temperature, agent.gamma
    )
    agent.critics.backward(at_q)
    return loss


def set_actor_gradient(
    agent: Agent, observations: Array, noise: Array, extra_loss: ExtraLoss | None = None
) -> tuple[float, float]:
    """Sets the actor's and the temperature's gradients. Returns the actor's loss and entropy."""
    temperature, inputs = agent.temperature, agent.inputs(observations)
    outputs = agent.actor.forward(inputs, training=True)[0]
    actions, log_probs, spread = equations.squashed_gaussian(outputs, noise)
    drawn = observations[:, agent.observation_size :]
    q = agent.critics.forward(np.concatenate([inputs, drawn, actions], axis=1))
    loss, entropy, at_q = equations.actor_loss(q, log_probs, temperature)
    at_inputs = agent.critics.input_gradient(at_q)
    at_outputs = equations.actor_gradient(outputs, actions, spread, at_inputs, temperature)
    if extra_loss:
        seen = observations[:, : agent.observation_size]
        at_outputs += _extra_gradient(agent, seen, outputs, extra_loss)
    agent.actor.backward(at_outputs)
    # Eq. 18, with log α in the place of α, as Stable-Baselines3 has it.
    agent.log_temperature.gradient[0] = entropy - agent.target_entropy
    return loss, entropy


def _extra_gradient(agent: Agent, observations: Array, outputs: Array, loss: ExtraLoss) -> Array:
    """Returns the gradient of a method's extra `loss` with respect to the actor's `outputs`.

    The loss gets the deterministic action and the log std before tanh, in the robot's units.
    """
    from carryover.learners.method_parameters import loss_gradients

    mean, log_std = np.hsplit(outputs, 2)
    unit, clipped = np.tanh(mean), log_std.clip(equations.MIN_LOG_STD, equations.MAX_LOG_STD)
    shown = agent.centre + agent.radius * unit, clipped + np.log(agent.radius)
    at_mean, at_log_std = loss_gradients(loss, observations, *shown, agent.method_parameters)
    at_log_std[clipped != log_std] = 0
    return np.hstack([at_mean * agent.radius * (1 - unit**2), at_log_std])
