"""Adapt-to-Learn (Joshi and Chowdhary 2021, arXiv 2105.04699), with β learned through the update.

PPO's actor follows a mix of the task's advantage and an intrinsic one, which pays for landing
where the source policy would have in the source simulator. β, the intrinsic share, rises while
the two agree. docs/adapt-to-learn.md says where this departs from the print, and why.
"""

from __future__ import annotations

import math
from typing import Literal

import numpy as np
from pydantic import Field

import carryover

DAMPING = 0.1
"""Added to a matrix's diagonal before it is inverted, as a share of that diagonal's mean."""
RIDGE = 0.01
MAX_DEVIATION = 100.0
"""In units of a dimension's usual change per step."""
NEUTRAL_AGREEMENT = 1.0
"""The agreement at which β holds still. Following a source that does not help can trap PPO."""
MAX_STEP = 3.0
LOGIT_RANGE = (-6.0, 4.0)
MAX_BETA = 0.5
"""The task keeps at least half of the weight. A higher φ only makes β hold for longer."""


def damped(matrix: np.ndarray) -> np.ndarray:
    return np.asarray(matrix + (DAMPING * matrix.diagonal().mean() + 1e-12) * np.eye(len(matrix)))


def fitted(inputs: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """The part of `outputs` that a ridge regression on `inputs` and a constant explains."""
    rows = np.column_stack([inputs, np.ones(len(inputs))])
    gram = rows.T @ rows + RIDGE * len(rows) * np.eye(rows.shape[1])
    return np.asarray(rows @ np.linalg.solve(gram, rows.T @ outputs))


def action_response(noise: np.ndarray, actions: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    """B, of (actions, state): how Δ changes with the target's action. Rows of arguments are steps.

    Actions depend on the state, and so does Δ. The exploration noise does not, so it serves as
    an instrumental variable.
    """
    centred = noise - noise.mean(axis=0)
    return np.asarray(np.linalg.lstsq(centred.T @ actions, centred.T @ deviation)[0])


def matching_step(response: np.ndarray, deviation: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The change of action that cancels Δ: a Gauss-Newton step on Eq. 8's log k = −‖Δ‖²/2σ².

    The covariance of the linear model's `errors` takes the place of σ².
    """
    weighted = np.linalg.solve(damped(errors.T @ errors / len(errors)), response.T)
    return np.asarray(-np.linalg.solve(damped(response @ weighted), (deviation @ weighted).T).T)


def standardised(values: np.ndarray) -> np.ndarray:
    return np.asarray((values - values.mean()) / (values.std() or 1))


def agreement(intrinsic: np.ndarray, advantages: np.ndarray) -> float:
    """The gradient of the task's return along the intrinsic update, in standard errors."""
    product = standardised(intrinsic) * standardised(advantages)
    return math.sqrt(len(product)) * float(product.mean())


class MixingWeight:
    """β = sigmoid(φ). Its limits widen to hold the first β, and a first β of 0 or 1 stays."""

    saved = ("value", "logit")

    def __init__(self, first: float, rate: float) -> None:
        self._rate, self._most = rate if 0 < first < 1 else 0.0, max(first, MAX_BETA)
        self.value, self.logit = first, math.log(first / (1 - first)) if self._rate else 0.0
        self._range = min(LOGIT_RANGE[0], self.logit), max(LOGIT_RANGE[1], self.logit)

    def update(self, agreement: float) -> None:
        if self._rate:
            step = self._rate * np.clip(agreement - NEUTRAL_AGREEMENT, -MAX_STEP, MAX_STEP)
            self.logit = float(np.clip(self.logit + step, *self._range))
            self.value = min(1 / (1 + math.exp(-self.logit)), self._most)


class AdaptToLearn(carryover.Method):
    class Options(carryover.Options):
        beta: float = Field(0.1, ge=0, le=1)
        beta_rate: float = Field(0.5, ge=0)
        start: Literal["random", "source"] = "random"
        source_action: Literal["sampled", "deterministic"] = "deterministic"

        @property
        def starts_from_source(self) -> bool:
            return self.start == "source"

        @property
        def samples_source(self) -> bool:
            return self.source_action == "sampled"

        @property
        def tuned_as(self) -> str:
            """Whose learner defaults it gets. At β = 0 it then equals that baseline exactly."""
            return "warm-start" if self.starts_from_source else "atl" if self.beta else "scratch"

    options: Options
    needs_state = True
    cost = 1.8
    saved = ("beta", "rng", "motion", "episodes")

    def start(self) -> None:
        if self.options.starts_from_source:
            self.load_source(noise=False, critic=False)
        self.beta = MixingWeight(self.options.beta, self.options.beta_rate)
        self.rng = self.context.rng("atl")
        model = self.context.source.model
        self.motion = carryover.Moments(model.nq + model.nv)
        self.episodes = carryover.EpisodeTotals(self.learner.robots.count, "intrinsic_return")
        self._scalars: dict[str, float] = {}

    def source_actions(self, observations: np.ndarray) -> np.ndarray:
        if self.options.samples_source:
            return self.context.sample_source_policy(observations, self.rng)
        return self.context.source_policy(observations)

    def deviation(self, steps: carryover.Transitions, source_actions: np.ndarray) -> np.ndarray:
        """Δ, with each dimension in units of its usual change per step. NaN where one diverged."""
        self.motion.add((steps.next_states - steps.states)[~steps.diverged])
        deviation = steps.next_states - self.context.source.predict(steps.states, source_actions)
        deviation[steps.diverged] = np.nan
        return np.asarray((deviation / self.motion.rms).clip(-MAX_DEVIATION, MAX_DEVIATION))

    def intrinsic_advantages(
        self,
        observations: np.ndarray,
        sampled: np.ndarray,
        taught: np.ndarray,
        deviation: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns each step's intrinsic advantage, and the part that the last layer can learn."""
        policy = self.agent.policy()
        features, mean = policy.features(observations), policy.unclipped(observations)
        noise, half_range = (sampled - mean).astype(float), (policy.high - policy.low) / 2
        sent, usual = (actions.clip(policy.low, policy.high) for actions in (sampled, mean))
        felt = (sent - usual) / half_range
        response = action_response(noise, felt, deviation)
        inputs = np.column_stack([sent / half_range, taught / half_range, features])
        errors = deviation - fitted(inputs, deviation)
        wanted = usual + half_range * matching_step(response, deviation - felt @ response, errors)
        step = wanted.clip(policy.low, policy.high) - mean
        score = noise / np.exp(2 * self.agent.log_std)
        return (score * step).sum(axis=-1), (score * fitted(features, step)).sum(axis=-1)

    def actor_advantages(self, rollout: carryover.Rollout, advantages: np.ndarray) -> np.ndarray:
        observations = rollout.steps.observations
        taught = self.source_actions(observations)
        deviation = self.deviation(rollout.steps, taught)
        if not (known := np.isfinite(deviation).all(axis=-1)).any():
            return advantages
        rows = (each[known] for each in (observations, rollout.sampled, taught, deviation))
        intrinsic, learnable = self.intrinsic_advantages(*rows)
        # Imitation that the actor cannot learn is no evidence for a higher β.
        z = agreement(learnable, advantages[known])
        # Until a sparse reward is found, the source is the only guide.
        is_silent = not (np.ptp(rollout.steps.rewards) or rollout.steps.terminated.any())
        self.beta.update(math.inf if is_silent else z)
        self._scalars = {"agreement": z, **self._closeness(rollout, deviation, known)}
        mixed = (1 - self.beta.value) * advantages
        mixed[known] += self.beta.value * advantages.std() * standardised(intrinsic)
        return mixed

    def after_update(self) -> dict[str, float]:
        return {"beta": self.beta.value, **self._scalars}

    def _closeness(
        self, rollout: carryover.Rollout, deviation: np.ndarray, known: np.ndarray
    ) -> dict[str, float]:
        """For the log alone: ‖Δ‖, k with σ = 1, and the sum of −π·k that the paper's bounds use."""
        distance = np.square(deviation).mean(axis=-1)
        k = np.where(known, np.exp(-distance / 2), 0)
        return {
            "intrinsic_mean": float(k.mean()),
            "deviation": float(np.sqrt(distance[known]).mean()),
            **self.episodes.add(rollout.steps.ended, -np.exp(rollout.log_probs) * k),
        }
