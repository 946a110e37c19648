"""What a learning algorithm offers to methods.

The agent holds what all domains share: the networks and their normalisers. Each `Learner` feeds it
from one domain, with its own replay buffer if it has one, so a method may run one on the target and
one in the source.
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
    """Arrays of (time, robots, ...). `sampled` is what the agent chose, before `act` saw it."""

    steps: Transitions
    sampled: Array
    log_probs: Array
    learnable: Array
    drawn: Array = field(default_factory=lambda: np.zeros(0))
    """For a privileged critic: the values that were drawn for each step's episode."""


class Batch(NamedTuple):
    """Rows of a replay buffer. `actions` are the agent's own, before `act` saw them."""

    observations: Array
    actions: Array
    rewards: Array
    next_observations: Array
    terminated: Array

    def with_rewards(self, rewards: Array) -> Batch:
        return self._replace(rewards=rewards)

    def first(self, rows: int) -> Batch:
        return Batch(*(column[:rows] for column in self))

    def in_float32(self) -> Batch:
        """Raises RunError unless the columns are equally long."""
        columns = [np.asarray(column, np.float32) for column in self]
        if len({len(column) for column in columns}) > 1 or columns[2].ndim + columns[4].ndim > 2:
            shapes = ", ".join(f"{n} {c.shape}" for n, c in zip(self._fields, columns, strict=True))
            raise RunError(f"`replay_batch` must give one row for each transition, not {shapes}")
        return Batch(*columns)

    def joined(self, other: Batch) -> Batch:
        return Batch(*map(np.concatenate, zip(self, other, strict=True)))


class Hooks(Protocol):
    """The places where a method differs from the plain algorithm. `Method` documents them."""

    def act(self, robots: Robots, actions: Array) -> tuple[Array, Array | bool]: ...

    def reward(self, rollout: Rollout) -> Array: ...

    def actor_advantages(self, rollout: Rollout, advantages: Array) -> Array: ...

    def replay_batch(self, batch: Batch) -> Batch: ...

    def loss(self) -> ExtraLoss | None: ...


class Learner(Protocol):
    """It is built from an agent, the robots of one domain and a generator."""

    agent: Any
    robots: Robots
    rng: Generator
    steps_per_iteration: int

    def collect(self, hooks: Hooks, length: int) -> Rollout:
        """Take `length` steps on each robot, with no update."""

    def iterate(self, hooks: Hooks, steps_left: int, progress: float) -> dict[str, float]:
        """Act and learn for at most `steps_left` steps, at the share `progress` of training."""


class Agent(Protocol):
    """It is built from the observation size, the action bounds, its settings and a generator.

    A last argument, if any, counts the drawn values that its critic sees.
    """

    gamma: float
    environments: int
    log_std: Array
    method_parameters: MethodParameters | None
    """The method sets these. They are trained too, by the gradient of its own loss."""
    weight_loss: WeightLoss | None
    """The method sets this if it has a loss on the weights."""

    @property
    def weights(self) -> Weights:
        """The networks' arrays by name, such as "actor.0.weight". An edit takes effect at once."""

    def named(self, gradients: bool = False) -> dict[str, Array]:
        """Views of those arrays, or of their gradients."""

    def accept_edits(self, before: Mapping[str, Array]) -> None:
        """Start from the weights as a method's `start` has left them. It found them as `before`."""

    def sample(self, observations: Array, rng: Generator) -> tuple[Array, Array]:
        """Actions with exploration noise, not yet clipped, and their log-densities."""

    @staticmethod
    def sample_stored(policy: Policy, observations: Array, rng: Generator) -> Array:
        """The actions of a policy that this algorithm trained, with its exploration noise."""

    def policy(self) -> Policy:
        """A copy of the deterministic policy as it is now."""

    def load(self, policy: Policy, *, noise: bool, critic: bool) -> None:
        """Start from a policy that this algorithm trained."""

    def reset_noise(self) -> None: ...

    def zero_actions(self) -> None:
        """Make the deterministic action 0 everywhere."""
