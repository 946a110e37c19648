"""DARC (Eysenbach et al. 2021): train in the source simulator, on a corrected reward.

Two classifiers tell target transitions from simulated ones, one from (s, a, s') and one from
(s, a). The difference of their logits estimates log p_target(s'|s,a) - log p_source(s'|s,a),
which is added to the reward. Target steps train the classifiers alone. The learner is PPO, where
the paper's is SAC.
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
SOURCE, TARGET = 0, 1


def features(steps: carryover.Transitions) -> np.ndarray:
    """Rows of (s, a, s' - s)."""
    change = steps.next_observations - steps.observations
    joined = np.concatenate([steps.observations, steps.actions, change], axis=-1)
    return joined[~steps.diverged]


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
    saved = ("in_source", "classifiers")

    def start(self) -> None:
        context = self.context
        self.in_source = self.simulator_learner()
        noise, rng = self.options.classifier_noise, context.rng("classifiers")
        self.classifiers = DomainClassifiers(context.observation_size, len(context.low), noise, rng)
        self._budget, self._mean_correction = self.options.simulator_steps, 0.0

    def learn(self) -> None:
        context = self.context
        while (left := self._budget - context.source.steps) >= self.in_source.robots.count:
            share = 1 - max(0, left - self.in_source.steps_per_iteration) / self._budget
            self._visit_target(int(share * context.target.budget))
            scalars = self.in_source.iterate(self, left, 1 - left / self._budget)
            context.log(scalars | {"reward_correction": self._mean_correction})

    def reward(self, rollout: carryover.Rollout) -> np.ndarray:
        steps = rollout.steps
        rows = features(steps)
        self.classifiers.remember(SOURCE, rows)
        self.classifiers.train(updates=1 + len(rows) // BATCH)
        correction = np.zeros_like(steps.rewards)
        if self.context.source.steps > self.options.warmup * self._budget:
            correction[~steps.diverged] = self.classifiers.correction(rows)
        self._mean_correction = float(correction.mean())
        corrected: np.ndarray = steps.rewards + self.options.weight * correction
        return corrected

    def _visit_target(self, until: int) -> None:
        """Spread the target steps evenly over the simulated training."""
        robots = self.learner.robots
        while self.context.target.steps + robots.count <= until:
            actions, _ = self.agent.sample(robots.observations, self.learner.rng)
            self.classifiers.remember(TARGET, features(robots.step(actions)))
