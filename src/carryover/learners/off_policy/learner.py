"""The off-policy loop: step every robot once, store the steps, and update from the buffer."""

from collections import defaultdict
from typing import Generic, TypeVar

import numpy as np

from carryover.arrays import Array
from carryover.learners import protocol
from carryover.learners.acting import collect
from carryover.learners.off_policy.agent import OffPolicyAgent
from carryover.learners.protocol import Batch, ExtraLoss, Hooks, Rollout
from carryover.learners.statistics import EpisodeTotals
from carryover.simulation.metered import Robots
from carryover.simulation.simulator import concatenate

STEPS_PER_ITERATION = 500
AnyAgent = TypeVar("AnyAgent", bound=OffPolicyAgent)


class ReplayBuffer:
    """The replay buffer of SAC and TD3. `len(buffer)` is the number of transitions in it.

    It keeps the newest transitions, up to the learner's setting `buffer_size`. Only the rows in use
    take up memory, or space in a checkpoint.
    """

    # In this order, so that a checkpoint is read straight into the rows that were in use.
    saved = ("added", "rows")

    def __init__(self, capacity: int, observations: int, actions: int) -> None:
        self._rows = np.zeros((capacity, 2 * observations + actions + 2), np.float32)
        self._sizes = observations, observations + actions
        self.added = 0

    def __len__(self) -> int:
        return min(self.added, len(self._rows))

    def add(self, batch: Batch) -> None:
        places = (self.added + np.arange(len(batch.rewards))) % len(self._rows)
        self._rows[places] = np.column_stack(batch)
        self.added += len(places)

    def sample(self, size: int, rng: np.random.Generator) -> Batch:
        """Returns a `carryover.Batch` of `size` transitions, drawn by `rng` with replacement."""
        rows, (first, end) = self._rows.take(rng.integers(len(self), size=size), 0), self._sizes
        return Batch(
            rows[:, :first], rows[:, first:end], rows[:, end], rows[:, end + 1 : -1], rows[:, -1]
        )

    @property
    def rows(self) -> Array:
        return self._rows[: len(self)]

    @rows.setter
    def rows(self, rows: Array) -> None:
        self._rows[: len(self)] = rows  # NumPy skips this if they are there already.


class OffPolicyLearner(protocol.Learner, Generic[AnyAgent]):
    """A training loop with its own replay buffer. `owed` is the share of an update still due."""

    saved = ("robots", "rng", "buffer", "episodes", "owed")

    def __init__(self, agent: AnyAgent, robots: Robots, rng: np.random.Generator) -> None:
        self.agent, self.robots, self.rng = agent, robots, rng
        self.steps_per_iteration = max(STEPS_PER_ITERATION // robots.count, 1) * robots.count
        sizes = robots.observations.shape[1] + agent.privileged, len(agent.low)
        self.buffer = ReplayBuffer(agent.settings.buffer_size, *sizes)
        self.episodes = EpisodeTotals(robots.count, "episode_return", "episode_length")
        self.owed = 0.0
        robots.stagger()

    @staticmethod
    def update(
        agent: AnyAgent, batch: Batch, extra_loss: ExtraLoss | None, rng: np.random.Generator
    ) -> dict[str, float]:
        """Learns from one batch, and returns the scalars to log."""
        raise NotImplementedError

    def iterate(self, hooks: Hooks, steps_left: int, progress: float) -> dict[str, float]:
        agent, settings, count = self.agent, self.agent.settings, self.robots.count
        steps, logged, counted = [], defaultdict(list), 0
        for _ in range(min(self.steps_per_iteration, steps_left) // count):
            steps.append(self.collect(hooks, 1).steps)
            if self.buffer.added < max(settings.warmup_steps, 1):
                continue
            if not agent.observations.count:
                agent.observations.add(concatenate(steps).observations)
                counted = len(steps)
            due, self.owed = divmod(self.owed + count * settings.updates_per_step, 1)
            for _ in range(int(due)):
                sample = self.buffer.sample(settings.minibatch, self.rng)
                if (batch := hooks.replay_batch(sample)) is not sample:
                    batch = batch.in_float32()
                for name, value in self.update(agent, batch, hooks.loss(), self.rng).items():
                    logged[name].append(value)
        taken = concatenate(steps)
        agent.observations.add(taken.observations[counted:])
        scalars = self.episodes.add(taken.ended, taken.rewards, np.ones_like(taken.rewards))
        means = {name: sum(values) / len(values) for name, values in logged.items()}
        return scalars | means

    def collect(self, hooks: Hooks, length: int) -> Rollout:
        """Take `length` steps on each robot and store them, with no update."""
        rollout = collect(
            self.agent.sample, self.robots, hooks, length, self.rng, self.agent.privileged
        )
        steps, rewards = rollout.steps, hooks.reward(rollout)
        before, after = steps.observations, steps.next_observations
        if self.agent.privileged:
            before, after = (np.concatenate([o, rollout.drawn], axis=-1) for o in (before, after))
        columns = (before, rollout.sampled, rewards, after)
        self.buffer.add(Batch(*(each[rollout.learnable] for each in (*columns, steps.terminated))))
        return rollout
