"""A Gaussian actor and its critic, with the normalisers that their weights depend on."""

import math
from typing import Any

import numpy as np

from carryover.arrays import Array
from carryover.learners.policy import Policy, find_layers, name_layers, perceptron
from carryover.learners.ppo.gradient import ACTOR, CRITIC
from carryover.learners.ppo.network import TwinNetwork
from carryover.learners.ppo.settings import PPO
from carryover.learners.statistics import Moments


class Agent:
    """The critic is as wide as the actor, and only its first output counts."""

    saved = ("network", "observations", "returns", "own")

    def __init__(
        self,
        observation_size: int,
        low: Array,
        high: Array,
        ppo: PPO,
        rng: np.random.Generator,
        privileged: int = 0,
    ) -> None:
        self.low, self.high, self.ppo = low, high, ppo
        self.gamma, self.environments = ppo.gamma, ppo.environments
        self.own: Any = None
        self.privileged, widths = privileged, [observation_size + privileged, *ppo.hidden, len(low)]
        self.network = TwinNetwork(widths, extra=len(low), unseen=privileged)
        self.network.initialise(ACTOR, 0.01, rng)
        self.network.initialise(CRITIC, 1.0, rng)
        self.actor, self.critic = self.network.layers(ACTOR), self.network.layers(CRITIC)
        self.actor[-1][1][:] = (low + high) / 2  # A servo's range need not be centred on 0.
        self.log_std: Array = self.network.extra
        self._initial_log_std = ppo.initial_log_std + np.log((high - low) / 2)
        self.reset_noise()
        self.observations, self.returns = Moments(observation_size), Moments()

    def zero_actions(self) -> None:
        weight, bias = self.actor[-1]
        weight[:], bias[:] = 0, 0

    def reset_noise(self) -> None:
        self.log_std[:] = self._initial_log_std

    def sample(self, observations: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Unclipped actions, and their log-densities."""
        mean = perceptron(self.actor, self.observations.normalise(observations))
        noise = rng.standard_normal(mean.shape, dtype=np.float32)
        constant = self.log_std.sum() + len(self.low) * math.log(2 * math.pi) / 2
        return mean + np.exp(self.log_std) * noise, -(noise * noise).sum(axis=-1) / 2 - constant

    @staticmethod
    def sample_stored(policy: Policy, observations: Array, rng: np.random.Generator) -> Array:
        mean = policy.unclipped(observations)
        noise = np.exp(policy.training["log_std"]) * rng.standard_normal(mean.shape)
        return np.asarray(mean + noise)

    def inputs(self, observations: Array, drawn: Array | None) -> Array:
        inputs = self.observations.normalise(observations)
        return (
            np.concatenate([inputs, drawn], axis=-1)
            if self.privileged and drawn is not None
            else inputs
        )

    def value(self, inputs: Array) -> Array:
        return perceptron(self.critic, inputs)[..., 0]

    def policy(self) -> Policy:
        """A copy of the actor's mean, as it is now."""
        training = name_layers("critic", self.critic) | {
            "log_std": self.log_std,
            "observation_variance": self.observations.variance,
            "counts": np.array([self.observations.count, self.returns.count]),
            "return_moments": np.array([self.returns.mean, self.returns.variance]),
        }
        return Policy(
            [(weight.copy(), bias.copy()) for weight, bias in self.actor],
            self.low,
            self.high,
            mean=self.observations.mean.copy(),
            std=self.observations.std,
            training={name: value.copy() for name, value in training.items()},
        )

    def load(self, policy: Policy, *, noise: bool, critic: bool) -> None:
        """Take the actor and its normaliser from a policy that PPO trained, and maybe more."""
        training = policy.training
        pairs = list(zip(self.actor, policy.layers, strict=True))
        self.observations.load(policy)
        if noise:
            self.log_std[:] = training["log_std"]
        if critic:
            pairs += zip(self.critic, find_layers("critic", training), strict=True)
            self.returns.count = int(training["counts"][1])
            self.returns.mean, self.returns.variance = map(np.array, training["return_moments"])
        for (weight, bias), (new_weight, new_bias) in pairs:
            # Only one of the two critics may be privileged.
            width = min(weight.shape[1], new_weight.shape[1])
            weight[:, :width], weight[:, width:], bias[:] = new_weight[:, :width], 0, new_bias
