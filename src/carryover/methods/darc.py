"""DARC (Eysenbach et al. 2021): train in the source simulator, on a corrected reward.

Two classifiers tell target transitions from simulated ones, one from (s, a, s') and one from
(s, a). The difference of their logits estimates log p_target(s'|s,a) - log p_source(s'|s,a),
which is added to the reward. Target steps train the classifiers alone. The paper's learner is SAC.

The correction is not clipped.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

import carryover

if TYPE_CHECKING:
    from torch import Tensor

MEMORY = 16_384
BATCH = 128
UPDATES_PER_CLASSIFIER_STEP = 10
SOURCE, TARGET = 0, 1


def features(steps: carryover.Transitions | carryover.Batch) -> np.ndarray:
    """Rows of (s, a, s' - s)."""
    change = steps.next_observations - steps.observations
    return np.concatenate([steps.observations, steps.actions, change], axis=-1)


def classifier_loss(correction: Tensor, pair: Tensor, is_target: Tensor) -> Tensor:
    """The two classifiers' cross-entropies. The logit of (s, a, s') is that of (s, a) plus a term.

    That term is the correction Δr.
    """
    from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

    return cross_entropy(pair + correction, is_target) + cross_entropy(pair, is_target)


class DomainClassifiers:
    """DARC's two classifiers. They import torch late, so that reading a study stays fast."""

    saved = ("networks", "optimiser", "moments", "memory", "seen", "rng")

    def __init__(self, observations: int, actions: int, noise: float, rng: np.random.Generator):
        from torch import nn, optim

        self._noise, self._pair, size = noise, observations + actions, 2 * observations + actions
        self.networks = nn.ModuleList(
            nn.Sequential(
                nn.Linear(n, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 1)
            )
            for n in (size, self._pair)
        )
        self.optimiser = optim.Adam(self.networks.parameters(), 1e-3, fused=True)
        self.moments, self.rng = carryover.Moments(size), rng
        self.memory, self.seen = np.zeros((2, MEMORY, size), dtype=np.float32), [0, 0]

    def remember(self, domain: int, rows: np.ndarray) -> None:
        self.moments.add(rows)
        self.memory[domain, (self.seen[domain] + np.arange(len(rows))) % MEMORY] = rows
        self.seen[domain] += len(rows)

    def train(self, updates: int) -> None:
        import torch

        is_target = torch.tensor([SOURCE, TARGET]).float().repeat_interleave(BATCH)[:, None]
        for _ in range(updates if min(self.seen) else 0):
            picks = self.rng.integers(np.minimum(self.seen, MEMORY)[:, None], size=(2, BATCH))
            rows = self.moments.normalise(np.concatenate(self.memory[[[SOURCE], [TARGET]], picks]))
            inputs = torch.from_numpy(rows) + self._noise * torch.randn(rows.shape)
            logits = self.networks[0](inputs), self.networks[1](inputs[:, : self._pair])
            self.optimiser.zero_grad()
            torch.autograd.backward(classifier_loss(*logits, is_target))
            self.optimiser.step()

    def correction(self, rows: np.ndarray) -> np.ndarray:
        import torch

        inputs = torch.from_numpy(self.moments.normalise(rows))
        return self.networks[0](inputs).detach().numpy()[:, 0]


class ODRLClassifiers:
    """Two separate networks on raw inputs, which learn from the whole of both replay buffers."""

    saved = ("networks", "optimiser", "rng")

    def __init__(
        self, observations: int, actions: int, noise: float, rng: np.random.Generator, *buffers: Any
    ):
        from torch import nn, optim

        self._noise, self._pair, self._buffers = noise, observations + actions, buffers
        self.networks = nn.ModuleList(
            nn.Sequential(
                nn.Linear(n, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 1)
            )
            for n in (self._pair + observations, self._pair)
        )
        self.optimiser, self.rng = optim.Adam(self.networks.parameters(), 3e-4, fused=True), rng

    def train(self) -> None:
        import torch
        from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

        if not all(self._buffers):
            return
        source, target = (buffer.sample(BATCH, self.rng) for buffer in self._buffers)
        is_target = torch.tensor([SOURCE, TARGET]).float().repeat_interleave(BATCH)
        triple, pair = self._logits(source.joined(target), self._noise)
        self.optimiser.zero_grad()
        torch.autograd.backward(cross_entropy(triple, is_target) + cross_entropy(pair, is_target))
        self.optimiser.step()

    def correction(self, batch: carryover.Batch) -> np.ndarray:
        triple, pair = self._logits(batch, noise=0)
        return (triple - pair).detach().numpy()

    def _logits(self, batch: carryover.Batch, noise: float) -> tuple[Tensor, Tensor]:
        import torch

        rows = np.hstack([batch.observations, batch.actions, batch.next_observations])
        inputs = torch.from_numpy(rows) + noise * torch.randn(rows.shape)
        return self.networks[0](inputs)[:, 0], self.networks[1](inputs[:, : self._pair])[:, 0]


class DARC(carryover.Method):
    class Options(carryover.Options):
        simulator_steps: int = Field(1_000_000, ge=1, le=10**9)
        weight: float = Field(0.3, ge=0)
        classifier_noise: float = Field(0.3, ge=0)
        warmup: float = Field(0.1, ge=0, le=1)
        classifiers: Literal["odrl"] | None = None
        default_learner: ClassVar[str] = "sac"

        @property
        def needs_replay(self) -> bool:
            return self.classifiers == "odrl"

    options: Options
    learner: Any
    in_source: Any
    classifiers: Any
    uses_source_policy = False
    works_with = ("ppo", "sac")
    cost = 2.1
    saved = ("in_source", "classifiers", "updates")

    def start(self) -> None:
        context = self.context
        self.in_source = self.simulator_learner()
        noise, rng = self.options.classifier_noise, context.rng("classifiers")
        given = context.observation_size, len(context.low), noise, rng
        if self.options.needs_replay:
            self.classifiers = ODRLClassifiers(*given, self.in_source.buffer, self.learner.buffer)
        else:
            self.classifiers = DomainClassifiers(*given)
        self.updates, self._mean_correction = 0, 0.0

    def learn(self) -> None:
        self.learn_in_simulator(self.in_source, self.options.simulator_steps, self._visit_target)

    def reward(self, rollout: carryover.Rollout) -> np.ndarray:
        steps = rollout.steps
        if self.options.needs_replay:
            return steps.rewards
        rows = features(steps)[~steps.diverged]
        self.classifiers.remember(SOURCE, rows)
        if self.context.learner == "sac":  # It corrects each batch that it replays.
            return steps.rewards
        self.classifiers.train(updates=1 + len(rows) // BATCH)
        correction = np.zeros_like(steps.rewards)
        correction[~steps.diverged] = self._correction(rows)
        return self._corrected(steps.rewards, correction)

    def replay_batch(self, batch: carryover.Batch) -> carryover.Batch:
        self.updates += 1
        is_due = self.updates % UPDATES_PER_CLASSIFIER_STEP == 0
        if not self.options.needs_replay:
            if is_due:
                self.classifiers.train(updates=1)
            correction = self._correction(features(batch))
        elif self._is_warm:
            if is_due:
                self.classifiers.train()
            correction = self.classifiers.correction(batch)
        else:
            return batch
        return batch.with_rewards(self._corrected(batch.rewards, correction))

    def after_update(self) -> dict[str, float]:
        return {"reward_correction": self._mean_correction}

    @property
    def _is_warm(self) -> bool:
        return self.context.source.steps > self.options.warmup * self.options.simulator_steps

    def _correction(self, rows: np.ndarray) -> np.ndarray:
        return self.classifiers.correction(rows) if self._is_warm else np.zeros(len(rows), "f4")

    def _corrected(self, rewards: np.ndarray, correction: np.ndarray) -> np.ndarray:
        self._mean_correction = float(correction.mean())
        return rewards + self.options.weight * correction

    def _visit_target(self, length: int) -> None:
        if self.options.needs_replay:
            self.learner.collect(self, length)
            return
        robots = self.learner.robots
        for _ in range(length):
            actions, _ = self.agent.sample(robots.observations, self.learner.rng)
            steps = robots.step(actions)
            self.classifiers.remember(TARGET, features(steps)[~steps.diverged])
