"""TD3's update: Algorithm 1 of the paper, with its gradients by hand."""

import math

import numpy as np

from carryover.arrays import Array
from carryover.learners import protocol
from carryover.learners.off_policy.learner import OffPolicyLearner
from carryover.learners.protocol import Batch, ExtraLoss
from carryover.learners.td3.agent import Agent


class Learner(OffPolicyLearner[Agent]):
    __doc__ = protocol.Learner.__doc__

    @staticmethod
    def update(
        agent: Agent, batch: Batch, extra_loss: ExtraLoss | None, rng: np.random.Generator
    ) -> dict[str, float]:
        td3 = agent.settings
        agent.updates, agent.is_new = agent.updates + 1, False
        noise = rng.standard_normal(batch.actions.shape, dtype=np.float32)
        scalars = {"critic_loss": set_critic_gradient(agent, batch, noise)}
        agent.step("critics")
        if agent.updates % td3.actor_delay == 0:
            if agent.updates > agent.held_until:
                scalars["actor_loss"] = set_actor_gradient(agent, batch.observations, extra_loss)
                agent.step("actor")
                if agent.method_parameters and (extra_loss or agent.weight_loss):
                    agent.method_parameters.step(td3.learning_rate, math.inf)
            agent.move_targets(td3.tau)
        return scalars


def set_critic_gradient(agent: Agent, batch: Batch, noise: Array) -> float:
    """Sets the critics' gradient, and returns their loss.

    The target is the lower of two target critics (Eq. 10) at a smoothed action (Eq. 14).
    """
    td3, following = agent.settings, agent.inputs(batch.next_observations)
    smoothing = (td3.target_noise * noise).clip(-td3.target_noise_clip, td3.target_noise_clip)
    next_actions = (np.tanh(agent.target_actor.act(following)) + smoothing).clip(-1, 1)
    next_q = agent.target_critics.forward(np.hstack([following, next_actions])).min(axis=0)[:, 0]
    target = batch.rewards + td3.gamma * (1 - batch.terminated) * next_q
    actions = agent.to_unit(batch.actions).clip(-1, 1)
    pairs = np.hstack([agent.inputs(batch.observations), actions])
    errors = agent.critics.forward(pairs, training=True) - target[:, None]
    agent.critics.backward(errors / len(target))
    return float(np.square(errors).mean())


def set_actor_gradient(agent: Agent, observations: Array, extra_loss: ExtraLoss | None) -> float:
    """Sets the actor's gradient to maximise the first critic's value, and returns the loss."""
    inputs = agent.inputs(observations)
    actions = np.tanh(agent.actor.forward(inputs, training=True)[0])
    values = agent.critics.forward(np.hstack([inputs, actions]))
    at_values = np.zeros_like(values)
    at_values[0] = -1 / len(inputs)
    at_actions = agent.critics.input_gradient(at_values)[0, :, inputs.shape[1] :]
    if extra_loss:
        from carryover.learners.method_parameters import loss_gradients

        mean = agent.centre + agent.radius * actions
        at_mean, _ = loss_gradients(
            extra_loss, observations, mean, agent.log_std, agent.method_parameters
        )
        at_actions += at_mean * agent.radius
    agent.actor.backward((at_actions * (1 - actions**2))[None])
    return -float(values[0].mean())
