"""Adapt-to-Learn's equations as the paper prints them (Joshi and Chowdhary 2021, arXiv 2105.04699).

PPO learns from one reward: a mix of the task's and an intrinsic one. Where the equations and the
prose disagree, the prose's reading is the setting `consistent`.
"""

from __future__ import annotations

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

import carryover

MAX_DISTANCE = 1e4
"""The squared distance charged where the source simulator diverges."""


def log_kernel(distance: np.ndarray, sigma: float) -> np.ndarray:
    """log k = -‖Δ‖²/2σ² (Assumption 3), given the squared distance ‖Δ‖²."""
    return -distance / (2 * sigma**2)


def median_sigma(distance: np.ndarray) -> float:
    """The median heuristic: σ is the median of ‖Δ‖, where k is then exp(-1/2)."""
    return max(float(np.sqrt(np.median(distance))), 1e-6)


def intrinsic_reward(log_k: np.ndarray, log_probs: np.ndarray, reading: str) -> np.ndarray:
    """Returns k (consistent), Eq. 8's log(π·k) (printed), or Algorithm 1's π·k."""
    if reading == "printed":
        return log_probs + log_k
    value: np.ndarray = np.exp(log_k if reading == "consistent" else log_probs + log_k)
    return value


def mix(reward: np.ndarray, intrinsic: np.ndarray, beta: float, reading: str) -> np.ndarray:
    """Returns the mixed reward of Eq. 7. As printed it subtracts the intrinsic term."""
    return (1 - beta) * reward + (beta if reading == "consistent" else -beta) * intrinsic


def beta_gradient(reward: np.ndarray, intrinsic: np.ndarray, gamma: float, reading: str) -> float:
    """Section V-B: the mean over episodes of a discounted sum. Arrays are (time, episodes)."""
    gap = intrinsic - reward if reading == "consistent" else reward - intrinsic
    return float((gamma ** np.arange(1, len(gap) + 1) @ gap).mean())


def next_beta(beta: float, gradient: float, rate: float) -> float:
    """One step on φ, where β = sigmoid(φ)."""
    if beta in (0, 1):
        return beta
    phi = math.log(beta / (1 - beta)) + rate * gradient * beta * (1 - beta)
    return 1 / (1 + math.exp(-max(min(phi, 30), -30)))


class RewardScale:
    """Running statistics of one reward, and the centre and scale that a reading takes from them."""

    saved = ("moments", "low", "high")

    def __init__(self, reading: str) -> None:
        self._reading = reading
        self.moments, self.low, self.high = carryover.Moments(), math.inf, -math.inf

    def add(self, values: np.ndarray) -> None:
        self.moments.add(values)
        self.low = float(values.min(initial=self.low))
        self.high = float(values.max(initial=self.high))

    @property
    def units(self) -> tuple[float, float]:
        if self._reading == "range" and self.low < self.high:
            return self.low, self.high - self.low
        if self._reading == "rms":
            return 0.0, float(self.moments.rms)
        return float(self.moments.mean), float(self.moments.std)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        centre, scale = self.units
        return (values - centre) / scale


class PrintedAdaptToLearn(carryover.Method):
    class Options(carryover.Options):
        beta: float = Field(0.5, ge=0, le=1)
        beta_rate: float = Field(0.1, ge=0)
        beta_episodes: int = Field(2, ge=1, le=256)
        beta_horizon: int = Field(200, ge=1, le=10_000)
        sigma: Annotated[float, Field(gt=0)] | Literal["median"] = "median"
        intrinsic: Literal["consistent", "printed", "algorithm-1"] = "printed"
        mix: Literal["consistent", "printed"] = "printed"
        gradient: Literal["consistent", "printed"] = "printed"
        normaliser: Literal["range", "rms", "z-score"] = "range"
        start: Literal["random", "source"] = "random"
        source_action: Literal["sampled", "deterministic"] = "sampled"

        @property
        def starts_from_source(self) -> bool:
            return self.start == "source"

        @property
        def samples_source(self) -> bool:
            return self.source_action == "sampled"

        @property
        def tuned_as(self) -> str:
            """Whose learner defaults it gets: `atl`'s, so that only the equations differ."""
            return "warm-start" if self.starts_from_source else "atl"

    options: Options
    needs_state = True
    works_with = ("ppo",)
    cost = 1.8
    saved = ("beta", "sigma", "rng", "testers", "motion", "rewards", "intrinsics", "episodes")

    def start(self) -> None:
        context = self.context
        if self.options.starts_from_source:
            self.load_source(noise=False, critic=False)
        self.beta = self.options.beta
        self.sigma = 0.0 if self.options.sigma == "median" else self.options.sigma
        self.rng = context.rng("atl")
        self.testers = context.target.robots(self.options.beta_episodes, context.rng("beta"))
        model = context.source.model
        self.motion = carryover.Moments(model.nq + model.nv)
        self.rewards = RewardScale(self.options.normaliser)
        self.intrinsics = RewardScale(self.options.normaliser)
        self.episodes = carryover.EpisodeTotals(self.learner.robots.count, "intrinsic_return")
        self._scalars: dict[str, float] = {}

    def distance(self, steps: carryover.Transitions) -> np.ndarray:
        """‖Δ‖²: the mean square of Δ, with each dimension in units of its usual change per step."""
        if self.options.source_action == "sampled":
            actions = self.context.sample_source_policy(steps.observations, self.rng)
        else:
            actions = self.context.source_policy(steps.observations)
        deviation = steps.next_states - self.context.source.predict(steps.states, actions)
        distance = ((deviation / self.motion.rms) ** 2).mean(axis=-1)
        return np.asarray(np.fmin(distance, MAX_DISTANCE))

    def reward(self, rollout: carryover.Rollout) -> np.ndarray:
        steps, options = rollout.steps, self.options
        self.motion.add((steps.next_states - steps.states)[~steps.diverged])
        distance = self.distance(steps)
        self.sigma = self.sigma or median_sigma(distance)
        log_k = log_kernel(distance, self.sigma)
        intrinsic = intrinsic_reward(log_k, rollout.log_probs, options.intrinsic)
        self.rewards.add(steps.rewards[~steps.diverged])
        self.intrinsics.add(intrinsic[~steps.diverged])
        self._scalars = {
            "intrinsic_mean": float(np.exp(log_k).mean()),
            "deviation": float(np.sqrt(distance).mean()),
            **self.episodes.add(steps.ended, -np.exp(rollout.log_probs + log_k)),
        }
        # The mix of the normalised rewards, back in the task reward's units. Written this way it
        # is that reward to the bit at β = 0.
        centre, scale = self.rewards.units
        scaled = scale * self.intrinsics(intrinsic)
        return mix(steps.rewards, scaled, self.beta, options.mix) + self.beta * centre

    def after_update(self) -> dict[str, float]:
        options, target = self.options, self.context.target
        horizon = min(options.beta_horizon, target.remaining // self.testers.count)
        if options.beta_rate and 0 < self.beta < 1 and horizon:
            self.beta = next_beta(self.beta, self._test_gradient(horizon), options.beta_rate)
        return {"beta": self.beta, **self._scalars}

    def _test_gradient(self, horizon: int) -> float:
        """Algorithm 1, line 13: fresh episodes of the updated policy. They cost target steps."""
        self.testers.restart()
        running = np.arange(self.testers.count)
        live = np.zeros((horizon, len(running)), dtype=bool)
        steps, log_probs = [], []
        for time in range(horizon):
            actions, log_prob = self.agent.sample(self.testers.observations[running], self.rng)
            steps.append(self.testers.step(actions, running))
            log_probs.append(log_prob)
            live[time, running] = True
            if not len(running := running[~steps[-1].ended]):
                break
        flat = carryover.Transitions(*map(np.concatenate, zip(*steps, strict=True)))
        options = self.options
        log_k = log_kernel(self.distance(flat), self.sigma)
        values = intrinsic_reward(log_k, np.concatenate(log_probs), options.intrinsic)
        reward, intrinsic = np.zeros((2, *live.shape))
        reward[live] = self.rewards(flat.rewards)
        intrinsic[live] = self.intrinsics(values)
        return beta_gradient(reward, intrinsic, self.agent.gamma, options.gradient)
