"""PPO's loop: collect a rollout, then learn from it."""

import math

import numpy as np

from carryover.arrays import Array
from carryover.learners.acting import collect
from carryover.learners.adam import Adam
from carryover.learners.ppo.agent import Agent
from carryover.learners.ppo.gradient import set_gradient
from carryover.learners.ppo.loss import Samples, advantages
from carryover.learners.protocol import ExtraLoss, Hooks, Rollout
from carryover.learners.statistics import EpisodeTotals
from carryover.simulation.metered import Robots

REWARD_CLIP = 10.0


class Learner:
    saved = ("robots", "rng", "optimiser", "discounted", "episodes")

    def __init__(self, agent: Agent, robots: Robots, rng: np.random.Generator) -> None:
        self.agent, self.robots, self.ppo, self.rng = agent, robots, agent.ppo, rng
        self.steps_per_iteration = robots.count * self.ppo.rollout_steps
        self.optimiser = Adam(agent.network)
        self.discounted = np.zeros(robots.count)
        self.episodes = EpisodeTotals(robots.count, "episode_return", "episode_length")
        robots.stagger()

    def iterate(self, hooks: Hooks, steps_left: int, progress: float) -> dict[str, float]:
        """One rollout within `steps_left`, and one update at the share `progress` of training."""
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
        """Rewards over the running deviation of the discounted return."""
        returns = np.empty(rewards.shape)
        for time, reward in enumerate(rewards):
            returns[time] = self.ppo.gamma * self.discounted + reward
            self.discounted = returns[time] * ~ended[time]
        self.agent.returns.add(returns)
        scaled: Array = (rewards / self.agent.returns.std).clip(-REWARD_CLIP, REWARD_CLIP)
        return scaled

    def _samples(self, rollout: Rollout, rewards: Array, hooks: Hooks) -> Samples[Array]:
        steps, kept = rollout.steps, rollout.learnable
        inputs = self.agent.inputs(steps.observations, drawn := rollout.drawn)
        values = self.agent.value(inputs)
        next_values = np.roll(values, -1, axis=0)
        cut = steps.ended
        cut[-1] = True
        next_values[cut] = self.agent.value(
            self.agent.inputs(steps.next_observations[cut], None if drawn is None else drawn[cut])
        )
        gains = advantages(rewards, values, next_values, steps.terminated, steps.ended, self.ppo)
        returns, gains = gains + values, hooks.actor_advantages(rollout, gains)
        columns = (
            steps.observations,
            inputs,
            rollout.sampled,
            rollout.log_probs,
            (gains - gains[kept].mean()) / (gains[kept].std() + 1e-8),
            returns,
        )
        return Samples(*(column[kept].astype(np.float32) for column in columns))

    def _update(
        self, samples: Samples[Array], rate: float, loss: ExtraLoss | None
    ) -> dict[str, float]:
        network, own = self.agent.network, self.agent.own if loss else None
        for _ in range(self.ppo.epochs):
            for batch in minibatches(samples, self.ppo.minibatch, self.rng):
                log_ratio, value_error = set_gradient(
                    network, batch, self.ppo, loss, own.tensors if own else ()
                )
                self.optimiser.step(rate, self.ppo.max_grad_norm)
                if own:
                    own.step(rate, self.ppo.max_grad_norm)
        return {
            "kl": float((np.expm1(log_ratio) - log_ratio).mean()),
            "entropy": float((self.agent.log_std + math.log(2 * math.pi * math.e) / 2).sum()),
            "value_loss": float(np.square(value_error).mean()) / 2,
        }


def minibatches(
    samples: Samples[Array], size: int, rng: np.random.Generator
) -> list[Samples[Array]]:
    """One epoch: the samples shuffled, in parts of nearly equal size."""
    order = rng.permutation(len(samples.inputs))
    parts = np.array_split(order, math.ceil(len(order) / size))
    return [Samples(*(column.take(part, axis=0) for column in samples)) for part in parts]
