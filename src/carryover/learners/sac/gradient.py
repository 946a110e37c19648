"""The gradients of the losses in loss.py, by hand. A method's own loss goes through autograd."""

import numpy as np

from carryover.arrays import Array
from carryover.learners.protocol import Batch, ExtraLoss
from carryover.learners.sac.agent import Agent
from carryover.learners.sac.distribution import MAX_LOG_STD, MIN_LOG_STD, SQUASH_EPSILON, draw
from carryover.learners.sac.loss import actor_loss, critic_loss, soft_target


def set_critic_gradient(agent: Agent, batch: Batch, noise: Array) -> float:
    """Gives the loss. With batch norm there are no target networks (CrossQ, Bhatt et al. 2024).

    Then both steps of a transition go through the critics together, to share their statistics.
    """
    rows = len(batch.rewards)
    inputs = agent.inputs(both := np.concatenate([batch.observations, batch.next_observations]))
    following = draw(agent.actor.forward(inputs[rows:])[0], noise)
    actions = np.concatenate([agent.to_unit(batch.actions), following.actions])
    pairs = np.concatenate([inputs, both[:, agent.observation_size :], actions], axis=1)
    values = agent.critics.forward(pairs[:rows] if agent.targets else pairs, training=True)
    next_values = agent.targets.forward(pairs[rows:]) if agent.targets else values[:, rows:]
    q, next_q = values[:, :rows, 0], np.minimum(*next_values[..., 0])
    target = soft_target(
        batch.rewards, batch.terminated, next_q, following.log_prob, agent.temperature, agent.gamma
    )
    at_values = np.zeros_like(values)
    at_values[:, :rows, 0] = (q - target) / rows
    agent.critics.backward(at_values, training=True)
    return float(critic_loss(q, target))


def set_actor_gradient(
    agent: Agent, observations: Array, noise: Array, extra_loss: ExtraLoss | None = None
) -> tuple[float, float]:
    """Also sets the temperature's gradient. Gives the actor's loss and its entropy."""
    (rows, size), temperature, inputs = noise.shape, agent.temperature, agent.inputs(observations)
    own = draw(agent.actor.forward(inputs, training=True)[0], noise)
    observations, drawn = np.split(observations, [agent.observation_size], axis=1)
    values = agent.critics.forward(np.concatenate([inputs, drawn, own.actions], axis=1))
    first_is_lower = values[0] <= values[1]
    at_values = np.array([first_is_lower, ~first_is_lower], np.float32) / -rows
    at_actions = agent.critics.backward(at_values, training=False)[:, -size:]
    slope = 1 - own.actions * own.actions
    at_actions += 2 * temperature / rows * own.actions / (slope + SQUASH_EPSILON)
    at_mean, log_std = at_actions * slope, own.outputs[:, size:]
    at_log_std = at_mean * own.spread - temperature / rows
    at_log_std *= (log_std >= MIN_LOG_STD) & (log_std <= MAX_LOG_STD)
    at_outputs = np.concatenate([at_mean, at_log_std], axis=1)
    if extra_loss:
        at_outputs += _by_autograd(agent, observations, own.outputs, extra_loss)
    agent.actor.backward(at_outputs[None], training=True)
    entropy = -float(own.log_prob.mean())
    agent.log_temperature.gradient[:] = entropy - agent.target_entropy
    return float(actor_loss(np.minimum(*values[..., 0]), own.log_prob, temperature)), entropy


def _by_autograd(agent: Agent, observations: Array, outputs: Array, extra_loss: ExtraLoss) -> Array:
    """A method sees the deterministic action, and the noise before tanh, in the robot's units."""
    import torch

    leaf = torch.tensor(outputs, requires_grad=True)
    mean, log_std = leaf.chunk(2, dim=1)
    centre, radius = map(leaf.new_tensor, (agent.centre, agent.radius))
    loss = extra_loss(
        leaf.new_tensor(observations),
        centre + radius * mean.tanh(),
        log_std.clamp(MIN_LOG_STD, MAX_LOG_STD) + radius.log(),
    )
    own = agent.own.tensors if agent.own else []
    torch.autograd.backward(loss + 0 * leaf.sum(), inputs=[leaf, *own])
    return np.asarray(leaf.grad)
