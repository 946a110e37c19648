"""DARC (Eysenbach et al. 2021): train in the source simulator, on a corrected reward.

Two classifiers tell target transitions from simulated ones, one from (s, a, s') and one from
(s, a). The difference of their logits estimates log p_target(s'|s,a) - log p_source(s'|s,a),
which is added to the reward. Target steps train the classifiers alone. The paper's learner is SAC.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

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
    """torch is imported on first use, so that reading a study that names `darc` stays fast."""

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


class DARC(carryover.Method):
    class Options(carryover.Options):
        simulator_steps: int = Field(1_000_000, ge=1, le=10**9)
        weight: float = Field(0.3, ge=0)
        classifier_noise: float = Field(0.3, ge=0)
        warmup: float = Field(0.1, ge=0, le=1)

    options: Options
    uses_source_policy = False
    works_with = ("ppo", "sac")
    saved = ("in_source", "classifiers", "updates")

    def start(self) -> None:
        context = self.context
        self.in_source = self.simulator_learner()
        noise, rng = self.options.classifier_noise, context.rng("classifiers")
        self.classifiers = DomainClassifiers(context.observation_size, len(context.low), noise, rng)
        self.updates, self._mean_correction = 0, 0.0

    def learn(self) -> None:
        self.learn_in_simulator(self.in_source, self.options.simulator_steps, self._visit_target)

    def reward(self, rollout: carryover.Rollout) -> np.ndarray:
        steps = rollout.steps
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
        if self.updates % UPDATES_PER_CLASSIFIER_STEP == 0:
            self.classifiers.train(updates=1)
        rewards = self._corrected(batch.rewards, self._correction(features(batch)))
        return batch.with_rewards(rewards)

    def after_update(self) -> dict[str, float]:
        return {"reward_correction": self._mean_correction}

    def _correction(self, rows: np.ndarray) -> np.ndarray:
        if self.context.source.steps > self.options.warmup * self.options.simulator_steps:
            return self.classifiers.correction(rows)
        return np.zeros(len(rows), np.float32)

    def _corrected(self, rewards: np.ndarray, correction: np.ndarray) -> np.ndarray:
        self._mean_correction = float(correction.mean())
        return rewards + self.options.weight * correction

    def _visit_target(self, length: int) -> None:
        robots = self.learner.robots
        for _ in range(length):
            actions, _ = self.agent.sample(robots.observations, self.learner.rng)
            steps = robots.step(actions)
            self.classifiers.remember(TARGET, features(steps)[~steps.diverged])
