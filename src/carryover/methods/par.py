"""PAR (Lyu et al. 2024): SAC on both domains, with a penalty on source steps unlike the target's.

Two encoders are trained on target transitions alone, so that g(f(s), a) predicts f(s'). Their
error on a source transition is subtracted from its reward. Each update learns from equally many
source and target transitions.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

import carryover

if TYPE_CHECKING:
    from torch import Tensor

ENCODER_BATCH = 64


def representation_mismatch(predicted: Tensor, next_features: Tensor) -> Tensor:
    """Returns the encoders' error on each transition: their loss, and the reward's penalty."""
    return (predicted - next_features.detach()).square().mean(dim=-1)


class Encoders:
    """PAR's two encoders. They import torch late, so that reading a study stays fast."""

    saved = ("networks", "optimiser")

    def __init__(self, observations: int, actions: int, width: int, learning_rate: float) -> None:
        from torch import nn, optim

        self.networks = nn.ModuleList(
            nn.Sequential(
                *(nn.Linear(inputs, width), nn.ELU(), nn.Linear(width, width), nn.ELU()),
                nn.Linear(width, width),
            )
            for inputs in (observations, width + actions)
        )
        self.optimiser = optim.Adam(self.networks.parameters(), learning_rate, fused=True)

    def train(self, batch: carryover.Batch) -> None:
        import torch

        self.optimiser.zero_grad()
        torch.autograd.backward(self._mismatch(batch).mean())
        self.optimiser.step()

    def penalty(self, batch: carryover.Batch) -> np.ndarray:
        import torch

        with torch.no_grad():
            return self._mismatch(batch).numpy()

    def _mismatch(self, batch: carryover.Batch) -> Tensor:
        import torch

        both = np.stack([batch.observations, batch.next_observations])
        features = self.networks[0](torch.from_numpy(both))
        # A fixed scale keeps the features from shrinking to 0.
        now, following = features / features.abs().mean(dim=-1, keepdim=True).clamp(min=1e-8)
        predicted = self.networks[1](torch.cat([now, torch.from_numpy(batch.actions)], dim=1))
        return representation_mismatch(predicted, following)


class PAR(carryover.Method):
    class Options(carryover.Options):
        simulator_steps: int = Field(1_000_000, ge=1, le=10**9)
        weight: float = Field(0.1, ge=0)
        encoder_width: int = Field(256, ge=2, le=1024)
        encoder_rate: float = Field(3e-4, gt=0)
        encoder_every: int = Field(200, ge=1)

    options: Options
    learner: Any
    uses_source_policy = False
    works_with = ("sac",)
    cost = 2.6
    saved = ("in_source", "encoders", "updates")

    def start(self) -> None:
        context, options = self.context, self.options
        self.in_source = self.simulator_learner()
        sizes = context.observation_size, len(context.low), options.encoder_width
        self.encoders = Encoders(*sizes, options.encoder_rate)
        self.updates, self._mean_penalty = 0, 0.0

    def learn(self) -> None:
        self.learn_in_simulator(self.in_source, self.options.simulator_steps, self._visit_target)

    def replay_batch(self, batch: carryover.Batch) -> carryover.Batch:
        buffer, rng, half = self.learner.buffer, self.learner.rng, len(batch.rewards) // 2
        if not len(buffer):
            return batch
        self.updates += 1
        if self.updates % self.options.encoder_every == 0:
            self.encoders.train(buffer.sample(ENCODER_BATCH, rng))
        source = batch.first(len(batch.rewards) - half)
        penalty = self.options.weight * self.encoders.penalty(source)
        self._mean_penalty = float(penalty.mean())
        return source.with_rewards(source.rewards - penalty).joined(buffer.sample(half, rng))

    def after_update(self) -> dict[str, float]:
        return {"reward_penalty": self._mean_penalty}

    def _visit_target(self, length: int) -> None:
        self.learner.collect(self, length)
