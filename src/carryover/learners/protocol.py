"""What a learning algorithm offers to methods.

The agent holds what all domains share: the networks and their normalisers. Each `Learner` feeds it
from one domain, with its own replay buffer if it has one, so a method may run one on the target and
one in the source.

An agent is built from the observation size, the action bounds, the learner's settings and a
generator. An optional last argument counts the drawn values that its critic sees. A learner is
built from an agent, its robots and a generator.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from carryover.errors import RunError

if TYPE_CHECKING:
    from numpy.random import Generator
    from torch import Tensor

    from carryover.arrays import Array
    from carryover.learners.method_parameters import MethodParameters, WeightLoss
    from carryover.learners.policy import Policy
    from carryover.learners.weights import Weights
    from carryover.simulation.metered import Robots
    from carryover.simulation.simulator import Transitions

ExtraLoss = Callable[["Tensor", "Tensor", "Tensor"], "Tensor"]
"""From raw observations, the actor's means and its log standard deviations to a scalar."""


@dataclass(frozen=True)
class Rollout:
    """The steps that a learner collected for one update.

    Attributes:
        steps: The `carryover.Transitions`. Each of their arrays starts with (time, robots).
        sampled: The agent's actions before the hook `act`, as (time, robots, action size).
        log_probs: The log-density of each sampled action, as (time, robots).
        learnable: True for the steps that the agent may learn from, as (time, robots).
        drawn: The episode's drawn values at each step, as (time, robots, values). The array is
            empty unless the study sets `critic: privileged`.
    """

    steps: Transitions
    sampled: Array
    log_probs: Array
    learnable: Array
    drawn: Array = field(default_factory=lambda: np.zeros(0))


class Batch(NamedTuple):
    """Transitions from a replay buffer, as a named tuple of float32 arrays.

    Attributes:
        observations, next_observations: (rows, observation size). They are not normalised.
        actions: The agent's actions before the hook `act`, as (rows, action size).
        rewards: The results of the hook `reward`, as (rows,).
        terminated: 1 where the episode ended before its time limit, and otherwise 0, as (rows,).
    """

    observations: Array
    actions: Array
    rewards: Array
    next_observations: Array
    terminated: Array

    def with_rewards(self, rewards: Array) -> Batch:
        """Returns a new batch with these `rewards`, which have the shape (rows,)."""
        return self._replace(rewards=rewards)

    def first(self, rows: int) -> Batch:
        """Returns a batch of the first `rows` transitions."""
        return Batch(*(column[:rows] for column in self))

    def in_float32(self) -> Batch:
        """Returns a float32 copy. Raises RunError unless all columns have as many rows."""
        columns = [np.asarray(column, np.float32) for column in self]
        if len({len(column) for column in columns}) > 1 or columns[2].ndim + columns[4].ndim > 2:
            shapes = ", ".join(f"{n} {c.shape}" for n, c in zip(self._fields, columns, strict=True))
            raise RunError(f"`replay_batch` must give one row for each transition, not {shapes}")
        return Batch(*columns)

    def joined(self, other: Batch) -> Batch:
        """Returns a batch of these rows, followed by the rows of the batch `other`."""
        return Batch(*map(np.concatenate, zip(self, other, strict=True)))


class Hooks(Protocol):
    """The places where a method differs from the plain algorithm. `Method` documents them."""

    def act(self, robots: Robots, actions: Array) -> tuple[Array, Array | bool]: ...

    def reward(self, rollout: Rollout) -> Array: ...

    def actor_advantages(self, rollout: Rollout, advantages: Array) -> Array: ...

    def replay_batch(self, batch: Batch) -> Batch: ...

    def loss(self) -> ExtraLoss | None: ...


class Learner(Protocol):
    """A training loop. It steps one batch of robots, and updates one agent.

    Attributes:
        agent: The networks that it trains.
        robots: The `carryover.Robots` that it steps.
        rng: The NumPy generator for its exploration noise and minibatches.
        steps_per_iteration: The steps of one full `iterate`, summed over its robots.
        buffer: The replay buffer. Only SAC and TD3 have one.
    """

    agent: Any
    robots: Robots
    rng: Generator
    steps_per_iteration: int

    def collect(self, hooks: Hooks, length: int) -> Rollout:
        """Steps the robots without an update, and returns a `carryover.Rollout`.

        SAC and TD3 also add the steps to the replay buffer.

        Args:
            hooks: Your method, so pass `self`.
            length: The number of steps on each robot.
        """

    def iterate(self, hooks: Hooks, steps_left: int, progress: float) -> dict[str, float]:
        """Collects one round of steps, and learns from them.

        Args:
            hooks: Your method, so pass `self`.
            steps_left: The most steps that it may take, summed over its robots.
            progress: The fraction of training that is done, from 0 to 1. PPO uses it to anneal
                the learning rate.

        Returns:
            A dict of numbers for `self.context.log`, such as "episode_return".
        """


class Agent(Protocol):
    """The networks that learn, with their normalisers.

    Attributes:
        gamma: The discount factor per step.
        environments: The number of robots that run in parallel during training.
        log_std: The log standard deviation of the exploration noise, as (action size,). SAC
            computes its noise with a network layer. For SAC, `log_std` is that layer's bias vector.
    """

    gamma: float
    environments: int
    log_std: Array
    method_parameters: MethodParameters | None
    """The method's torch parameters, which the learner trains too."""
    weight_loss: WeightLoss | None
    """The method sets this if it has a loss on the weights."""

    @property
    def weights(self) -> Weights:
        """The networks' arrays by name, such as "actor.0.weight". You may edit them."""

    def named(self, gradients: bool = False) -> dict[str, Array]:
        """Returns views of the networks' arrays, or of their gradients, by name."""

    def accept_edits(self, before: Mapping[str, Array]) -> None:
        """Adopts a method's edits to the weights in `start`. `before` has the earlier weights."""

    def sample(self, observations: Array, rng: Generator) -> tuple[Array, Array]:
        """Samples actions with exploration noise. The actions are not clipped.

        Args:
            observations: (batch, observation size).
            rng: The NumPy generator for the noise.

        Returns:
            A pair: the actions, as (batch, action size), and their log-densities, as (batch,).
        """

    @staticmethod
    def sample_stored(policy: Policy, observations: Array, rng: Generator) -> Array:
        """Returns the actions of a `policy` that this algorithm trained, with its noise."""

    def policy(self) -> Policy:
        """Returns a copy of the current deterministic policy, as a `carryover.Policy`."""

    def load(self, policy: Policy, *, noise: bool, critic: bool) -> None:
        """Copies the actor of a `policy` that this algorithm trained, and its noise or critic."""

    def reset_noise(self) -> None:
        """Sets the exploration noise back to that of an untrained agent."""

    def zero_actions(self) -> None:
        """Sets the actor's last layer so that the deterministic action is always 0."""
