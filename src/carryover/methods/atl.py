"""Adapt-to-Learn (Joshi and Chowdhary 2021, arXiv 2105.04699), with β learned through the update.

PPO's actor follows a mix of the task's advantage and an intrinsic one, which pays for landing
where the source policy would have in the source simulator. β, the intrinsic share, rises while
the two agree. docs/methods.md says where this departs from the print, and why.
"""

from __future__ import annotations

import math
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

import carryover

DAMPING = 0.1
"""Keeps the step small along actions that hardly move the robot."""
RIDGE = 0.01
MAX_DEVIATION = 100.0
"""In units of a dimension's usual change per step."""
MAX_AGREEMENT = 3.0
TRUST = 0.5
"""Added to the agreement, so that β holds through updates whose rewards say nothing."""
LOGIT_RANGE = (-6.0, 0.0)
"""β can always rise again, and the task keeps at least half of the say."""
_ONLY_PRINTED = "Remove it, or write `kind: atl-printed` for the paper's equations, which have it"


def ridge_regression(inputs: np.ndarray, outputs: np.ndarray, penalty: float) -> np.ndarray:
    """W, of (inputs, outputs), that minimises ‖inputs·W − outputs‖² + penalty·‖W‖²."""
    gram = inputs.T @ inputs + penalty * np.eye(inputs.shape[1])
    return np.asarray(np.linalg.solve(gram, inputs.T @ outputs))


def intrinsic_step(noise: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    """How each mean action should move to raise Eq. 8's log k = −‖Δ‖²/2σ². Rows are steps.

    The exploration noise ε is independent of the state, so regressing Δ on it gives B, the
    target's own response to its actions. This is a damped Gauss-Newton step on ‖Δ − εB‖².
    """
    response = ridge_regression(noise - noise.mean(axis=0), deviation, 1e-9)
    without_noise = deviation - noise @ response
    damping = DAMPING * np.square(response).sum() / len(response) + 1e-12
    return -ridge_regression(response.T, without_noise.T, damping).T


def projected(features: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The part of `steps` that the actor's last layer can express."""
    inputs = np.column_stack([features, np.ones(len(features))])
    return np.asarray(inputs @ ridge_regression(inputs, steps, RIDGE * len(inputs)))


def standardised(values: np.ndarray) -> np.ndarray:
    return np.asarray((values - values.mean()) / (values.std() or 1))


def agreement(intrinsic: np.ndarray, advantages: np.ndarray) -> float:
    """The task's return, differentiated along the intrinsic update, in standard errors."""
    product = standardised(intrinsic) * standardised(advantages)
    return math.sqrt(len(product)) * float(product.mean())


def next_beta(beta: float, agreement: float, rate: float, first: float) -> float:
    """One step on φ, where β = sigmoid(φ). φ's range is widened to hold the `first` β."""
    if beta in (0, 1) or not rate:
        return beta
    phi, start = (math.log(each / (1 - each)) for each in (beta, first))
    phi += rate * min(max(agreement + TRUST, -MAX_AGREEMENT), MAX_AGREEMENT)
    phi = min(max(phi, min(LOGIT_RANGE[0], start)), max(LOGIT_RANGE[1], start))
    return 1 / (1 + math.exp(-phi))


class AdaptToLearn(carryover.Method):
    class Options(carryover.Options):
        beta: float = Field(0.02, ge=0, le=1)
        beta_rate: float = Field(1.0, ge=0)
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
            """With β at 0 it is one of its baselines, to the bit."""
            return "warm-start" if self.starts_from_source else "atl" if self.beta else "scratch"

    options: Options
    needs_state = True
    cost = 1.6
    saved = ("beta", "rng", "motion", "episodes")
    refused_options: ClassVar[dict[str, str]] = {
        "sigma": f"`atl` needs no kernel width. {_ONLY_PRINTED}",
        **dict.fromkeys(
            ("intrinsic", "mix", "gradient", "normaliser"),
            f"`atl` mixes advantages and not rewards. {_ONLY_PRINTED}",
        ),
        **dict.fromkeys(
            ("beta_episodes", "beta_horizon"), f"`atl` runs no episodes for β. {_ONLY_PRINTED}"
        ),
        **dict.fromkeys(
            ("credit", "intrinsic_gamma"),
            "`atl` gives each step its own intrinsic advantage. Remove this key. "
            "For one shared reward, also write `kind: atl-printed`",
        ),
    }

    def start(self) -> None:
        if self.options.starts_from_source:
            self.load_source(noise=False, critic=False)
        self.beta = self.options.beta
        self.rng = self.context.rng("atl")
        model = self.context.source.model
        self.motion = carryover.Moments(model.nq + model.nv)
        self.episodes = carryover.EpisodeTotals(self.learner.robots.count, "intrinsic_return")
        self._scalars: dict[str, float] = {}

    def deviation(self, steps: carryover.Transitions) -> np.ndarray:
        """Δ, with each dimension in units of its usual change per step. NaN where one diverged."""
        if self.options.source_action == "sampled":
            actions = self.context.sample_source_policy(steps.observations, self.rng)
        else:
            actions = self.context.source_policy(steps.observations)
        self.motion.add((steps.next_states - steps.states)[~steps.diverged])
        deviation = steps.next_states - self.context.source.predict(steps.states, actions)
        deviation[steps.diverged] = np.nan
        return np.asarray((deviation / self.motion.rms).clip(-MAX_DEVIATION, MAX_DEVIATION))

    def actor_advantages(self, rollout: carryover.Rollout, advantages: np.ndarray) -> np.ndarray:
        deviation = self.deviation(rollout.steps)
        known = np.isfinite(deviation).all(axis=-1)
        if not known.any():
            return advantages
        policy, observations = self.agent.policy(), rollout.steps.observations[known]
        mean = policy.unclipped(observations).astype(float)
        noise = rollout.sampled[known] - mean
        wanted = (mean + intrinsic_step(noise, deviation[known])).clip(policy.low, policy.high)
        step = projected(policy.features(observations), wanted - mean)
        intrinsic = np.zeros(advantages.shape)
        intrinsic[known] = standardised(
            (noise * step / np.exp(2 * self.agent.log_std)).sum(axis=-1)
        )
        z = agreement(intrinsic[known], advantages[known])
        self.beta = next_beta(self.beta, z, self.options.beta_rate, self.options.beta)
        self._scalars = {"agreement": z, **self._closeness(rollout, deviation, known)}
        return (1 - self.beta) * advantages + self.beta * float(advantages.std()) * intrinsic

    def after_update(self) -> dict[str, float]:
        return {"beta": self.beta, **self._scalars}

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
