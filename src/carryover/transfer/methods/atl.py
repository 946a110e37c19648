"""Adapt-to-Learn (Joshi and Chowdhary 2021, arXiv 2105.04699).

PPO learns from a mix of the task's reward and an intrinsic one, which pays for landing where the
source policy would have in the source simulator. docs/methods.md explains each reading.
"""

import math

import numpy as np

from carryover.arrays import Array
from carryover.envs.simulator import Transitions, concatenate
from carryover.study.methods import ATL
from carryover.transfer.episodes import EpisodeTotals
from carryover.transfer.method import Method
from carryover.transfer.moments import Moments
from carryover.transfer.ppo import Rollout

MAX_DISTANCE = 1e4
"""The squared distance charged where the source simulator diverges."""


def log_kernel(distance: Array, sigma: float) -> Array:
    """log k = -‖Δ‖²/2σ² (Assumption 3), given the squared distance ‖Δ‖²."""
    return -distance / (2 * sigma**2)


def intrinsic_reward(log_k: Array, log_probs: Array, reading: str) -> Array:
    """k alone; Eq. 8's ζ = log(π·k); or Algorithm 1's π·k."""
    if reading == "printed":
        return log_probs + log_k
    value: Array = np.exp(log_k if reading == "consistent" else log_probs + log_k)
    return value


def mix(reward: Array, intrinsic: Array, beta: float, reading: str) -> Array:
    """Eq. 7 subtracts the intrinsic term as printed; the consistent reading adds it."""
    return (1 - beta) * reward + (beta if reading == "consistent" else -beta) * intrinsic


def beta_gradient(reward: Array, intrinsic: Array, gamma: float, reading: str) -> float:
    """Section V-B: the mean over episodes of a discounted sum. Arrays are (time, episodes)."""
    gap = intrinsic - reward if reading == "consistent" else reward - intrinsic
    return float((gamma ** np.arange(1, len(gap) + 1) @ gap).mean())


def next_beta(beta: float, gradient: float, rate: float) -> float:
    """One step on φ, where β = sigmoid(φ)."""
    if beta in (0, 1):
        return beta
    phi = math.log(beta / (1 - beta)) + rate * gradient * beta * (1 - beta)
    return 1 / (1 + math.exp(-max(min(phi, 30), -30)))


class Normaliser:
    """Running statistics of one reward, and the centre and scale that a reading takes from them."""

    saved = ("moments", "low", "high")

    def __init__(self, reading: str) -> None:
        self._reading = reading
        self.moments, self.low, self.high = Moments(), math.inf, -math.inf

    def add(self, values: Array) -> None:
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

    def __call__(self, values: Array) -> Array:
        centre, scale = self.units
        return (values - centre) / scale


class AdaptToLearn(Method):
    saved = ("beta", "rng", "testers", "motion", "rewards", "intrinsics", "episodes")

    def start(self) -> None:
        context = self.context
        self.settings = ATL(**context.options)
        if self.settings.start == "source":
            self.load_source(noise=False, critic=False)
        self.beta = self.settings.beta
        self.rng = context.rng("atl")
        self.testers = context.target.robots(self.settings.beta_episodes, context.rng("beta"))
        model = context.source.model
        self.motion = Moments(model.nq + model.nv)
        self.rewards = Normaliser(self.settings.normaliser)
        self.intrinsics = Normaliser(self.settings.normaliser)
        self.episodes = EpisodeTotals(self.learner.robots.count, "intrinsic_return")
        self._scalars: dict[str, float] = {}

    def distance(self, steps: Transitions) -> Array:
        """‖Δ‖²: the mean square of Δ, with each dimension in units of its usual change per step."""
        actions = self.context.source_policy(steps.observations)
        network = self.context.source_network
        if network and self.settings.source_action == "sampled":
            noise = np.exp(network.training["log_std"]) * self.rng.standard_normal(actions.shape)
            actions = network.unclipped(steps.observations) + noise
        deviation = steps.next_states - self.context.source.predict(steps.states, actions)
        distance = ((deviation / self.motion.rms) ** 2).mean(axis=-1)
        return np.asarray(np.fmin(distance, MAX_DISTANCE))

    def reward(self, rollout: Rollout) -> Array:
        steps, settings = rollout.steps, self.settings
        self.motion.add((steps.next_states - steps.states)[~steps.diverged])
        distance = self.distance(steps)
        log_k = log_kernel(distance, settings.sigma)
        intrinsic = intrinsic_reward(log_k, rollout.log_probs, settings.intrinsic)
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
        return mix(steps.rewards, scaled, self.beta, settings.mix) + self.beta * centre

    def after_update(self) -> dict[str, float]:
        settings, target = self.settings, self.context.target
        horizon = min(settings.beta_horizon, target.remaining // self.testers.count)
        if settings.beta_rate and 0 < self.beta < 1 and horizon:
            self.beta = next_beta(self.beta, self._test_gradient(horizon), settings.beta_rate)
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
        flat, settings = concatenate(steps), self.settings
        log_k = log_kernel(self.distance(flat), settings.sigma)
        values = intrinsic_reward(log_k, np.concatenate(log_probs), settings.intrinsic)
        reward, intrinsic = np.zeros((2, *live.shape))
        reward[live] = self.rewards(flat.rewards)
        intrinsic[live] = self.intrinsics(values)
        return beta_gradient(reward, intrinsic, self.context.ppo.gamma, settings.gradient)


METHOD = AdaptToLearn
