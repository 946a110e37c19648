"""DARC (Eysenbach et al. 2021): train in the source simulator, on a corrected reward.

Two classifiers tell target transitions from simulated ones, one from (s, a, s') and one from
(s, a). The difference of their logits estimates log p_target(s'|s,a) - log p_source(s'|s,a),
which is added to the reward. Target steps train the classifiers alone. The learner is PPO, where
the paper's is SAC.
"""

from __future__ import annotations

import numpy as np
from pydantic import Field

import carryover
from carryover.learners.network import Adam, TwinNetwork

MEMORY = 16_384
BATCH = 128
SOURCE, TARGET = 0, 1


def features(steps: carryover.Transitions) -> np.ndarray:
    """Rows of (s, a, s' - s)."""
    change = steps.next_observations - steps.observations
    joined = np.concatenate([steps.observations, steps.actions, change], axis=-1)
    return joined[~steps.diverged]


class DomainClassifiers:
    """Twin 0 sees (s, a, s'). Twin 1 sees (s, a): its weights on s' stay zero.

    As in the paper, the first's logit is added to the second's, so twin 0 alone is the correction.
    """

    saved = ("network", "optimiser", "moments", "memory", "seen", "rng")

    def __init__(self, observations: int, actions: int, noise: float, rng: np.random.Generator):
        size = 2 * observations + actions
        self.network, self.moments, self.rng = (
            TwinNetwork([size, 64, 64, 1]),
            carryover.Moments(size),
            rng,
        )
        for twin in (0, 1):
            self.network.initialise(twin, 0.01, rng)
        self.optimiser = Adam(self.network)
        self.memory, self.seen = np.zeros((2, MEMORY, size), dtype=np.float32), [0, 0]
        self._noise = noise
        self._blind = self.network.layers(1)[0][0][:, -observations:]
        self._blind[:] = 0

    def remember(self, domain: int, rows: np.ndarray) -> None:
        self.moments.add(rows)
        self.memory[domain, (self.seen[domain] + np.arange(len(rows))) % MEMORY] = rows
        self.seen[domain] += len(rows)

    def train(self, updates: int) -> None:
        labels = np.repeat(np.array([SOURCE, TARGET], np.float32), BATCH)[:, None]
        for _ in range(updates if min(self.seen) else 0):
            picks = self.rng.integers(np.minimum(self.seen, MEMORY)[:, None], size=(2, BATCH))
            inputs = self._inputs(np.concatenate(self.memory[[[SOURCE], [TARGET]], picks]))
            inputs += self._noise * self.rng.standard_normal(inputs.shape, dtype=np.float32)
            values = self.network.forward(inputs)
            extra, pair = values[-1]
            triple_error, pair_error = (
                (np.tanh(logit / 2) + 1) / 2 - labels for logit in (extra + pair, pair)
            )
            gradient = np.stack([triple_error, triple_error + pair_error]) / len(labels)
            self.network.backward(values, gradient)
            self.optimiser.step(1e-3, max_norm=10.0)
            self._blind[:] = 0

    def correction(self, rows: np.ndarray) -> np.ndarray:
        return self.network.forward(self._inputs(rows))[-1][0, :, 0]

    def _inputs(self, rows: np.ndarray) -> np.ndarray:
        return self.moments.normalise(rows)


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
