"""PPO's loop: collect a rollout, then learn from it."""

import math
from typing import NamedTuple

import numpy as np

from carryover.arrays import Array
from carryover.kernels.ppo import actor_gradients, advantages
from carryover.learners import protocol
from carryover.learners.acting import collect
from carryover.learners.adam import Adam
from carryover.learners.ppo.agent import Agent
from carryover.learners.protocol import ExtraLoss, Hooks, Rollout
from carryover.learners.statistics import EpisodeSums, EpisodeTotals
from carryover.simulation.metered import Robots

REWARD_CLIP = 10.0


class Samples(NamedTuple):
    """A rollout as rows to learn from. `inputs` are the normalised `observations`."""

    observations: Array
    inputs: Array
    critic_inputs: Array
    actions: Array
    log_probs: Array
    advantages: Array
    returns: Array


def set_gradients(
    agent: Agent, samples: Samples, rows: Array, extra_loss: ExtraLoss | None = None
) -> tuple[Array, Array]:
    """Sets the gradients of minus Eq. 9 on `rows`. Returns their log ratios and value errors."""
    ppo, log_std = agent.ppo, agent.log_std
    mean = agent.actor.forward(samples.inputs.take(rows, axis=0))[0]
    acted = samples.actions, samples.log_probs, samples.advantages
    at_mean, at_log_std, log_ratios = actor_gradients(
        mean, log_std, rows, *acted, ppo.clip, ppo.entropy_bonus
    )
    if extra_loss:
        from carryover.learners.method_parameters import loss_gradients

        extra = loss_gradients(
            extra_loss, samples.observations[rows], mean, log_std, agent.method_parameters
        )
        at_mean, at_log_std = at_mean + extra[0], at_log_std + extra[1]
    agent.noise.gradient[:] = at_log_std
    agent.actor.backward(at_mean)
    # The critic's loss is half of the mean squared error.
    errors = agent.value(samples.critic_inputs.take(rows, axis=0)) - samples.returns.take(rows)
    agent.critic.backward(errors.reshape(1, -1, 1) / len(rows))
    if agent.weight_loss:
        agent.weight_loss.add_gradients(("actor", "critic", "log_std"), agent.method_parameters)
    return log_ratios, errors


class Learner(protocol.Learner):
    __doc__ = protocol.Learner.__doc__
    saved = ("robots", "rng", "optimiser", "discounted", "episodes")

    def __init__(self, agent: Agent, robots: Robots, rng: np.random.Generator) -> None:
        self.agent, self.robots, self.ppo, self.rng = agent, robots, agent.ppo, rng
        self.steps_per_iteration = robots.count * self.ppo.rollout_steps
        self.optimiser = Adam(agent.actor, agent.critic, agent.noise)
        self.discounted = EpisodeSums(robots.count, self.ppo.gamma)
        self.episodes = EpisodeTotals(robots.count, "episode_return", "episode_length")
        robots.stagger()

    def iterate(self, hooks: Hooks, steps_left: int, progress: float) -> dict[str, float]:
        length = min(self.ppo.rollout_steps, steps_left // self.robots.count)
        rollout = self.collect(hooks, length)
        steps = rollout.steps
        scalars = self.episodes.add(steps.ended, steps.rewards, np.ones_like(steps.rewards))
        if not self.agent.observations.count:
            # Spare the first update raw observations. A new actor's mean is near 0 either way.
            self.agent.observations.add(steps.observations)
        rewards = self._scaled(hooks.reward(rollout), steps.ended)
        rate = self.ppo.learning_rate * (1 - progress if self.ppo.anneal else 1)
        if rollout.learnable.any():
            scalars |= self._update(self._samples(rollout, rewards, hooks), rate, hooks.loss())
        self.agent.observations.add(steps.observations)
        return scalars

    def collect(self, hooks: Hooks, length: int) -> Rollout:
        return collect(
            self.agent.sample, self.robots, hooks, length, self.rng, self.agent.privileged
        )

    def _scaled(self, rewards: Array, ended: Array) -> Array:
        """Returns the rewards divided by the running deviation of the discounted return."""
        self.agent.returns.add(self.discounted.add(ended, rewards))
        scaled = (rewards / self.agent.returns.std).clip(-REWARD_CLIP, REWARD_CLIP)
        return np.ascontiguousarray(scaled, float)

    def _samples(self, rollout: Rollout, rewards: Array, hooks: Hooks) -> Samples:
        agent, ppo, steps, kept = self.agent, self.ppo, rollout.steps, rollout.learnable
        inputs = agent.observations.normalise(steps.observations)
        critic_inputs = agent.critic_inputs(inputs, rollout.drawn)
        values = agent.value(critic_inputs)
        next_values = np.roll(values, -1, axis=0)
        cut = steps.ended
        cut[-1] = True
        last = agent.observations.normalise(steps.next_observations[cut])
        next_values[cut] = agent.value(agent.critic_inputs(last, rollout.drawn[cut]))
        gains = advantages(
            rewards, values, next_values, steps.terminated, steps.ended, ppo.gamma, ppo.gae_lambda
        )
        returns, gains = gains + values, hooks.actor_advantages(rollout, gains)
        gains = (gains - gains[kept].mean()) / (gains[kept].std() + 1e-8)
        seen = steps.observations, inputs, critic_inputs
        columns = *seen, rollout.sampled, rollout.log_probs, gains, returns
        return Samples(*(column[kept].astype(np.float32, copy=False) for column in columns))

    def _update(self, samples: Samples, rate: float, loss: ExtraLoss | None) -> dict[str, float]:
        agent, ppo, count = self.agent, self.ppo, len(samples.inputs)
        for _ in range(ppo.epochs):
            order = self.rng.permutation(count)
            for rows in np.array_split(order, math.ceil(count / ppo.minibatch)):
                log_ratios, value_errors = set_gradients(agent, samples, rows, loss)
                self.optimiser.step(rate, ppo.max_grad_norm)
                if agent.method_parameters and (loss or agent.weight_loss):
                    agent.method_parameters.step(rate, ppo.max_grad_norm)
        return {
            "kl": float((np.expm1(log_ratios) - log_ratios).mean()),
            "entropy": float((agent.log_std + math.log(2 * math.pi * math.e) / 2).sum()),
            "value_loss": float(np.square(value_errors).mean()) / 2,
        }
