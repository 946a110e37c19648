"""A Gaussian actor and its critic, with the normalisers that their weights depend on."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from carryover.arrays import Array
from carryover.kernels.ppo import gaussian
from carryover.learners import protocol
from carryover.learners.adam import FlatWeights
from carryover.learners.network import Networks
from carryover.learners.policy import Policy, find_layers, name_layers
from carryover.learners.ppo.settings import PPO
from carryover.learners.statistics import Moments
from carryover.learners.weights import Weights


def _orthogonal(widths: list[int], output_gain: float, rng: np.random.Generator) -> Networks:
    """A tanh perceptron with orthogonal weights and zero biases."""
    network = Networks(1, widths, activation="tanh")
    for depth, (weight, _) in enumerate(network.first_copy(), start=2):
        q, r = np.linalg.qr(rng.standard_normal(sorted(weight.shape, reverse=True)))
        q *= np.sign(np.diag(r)) * (output_gain if depth == len(widths) else math.sqrt(2))
        weight[:] = q if q.shape == weight.shape else q.T
    return network


class Agent(protocol.Agent):
    __doc__ = protocol.Agent.__doc__
    saved = ("actor", "critic", "noise", "observations", "returns", "method_parameters")

    def __init__(
        self,
        observation_size: int,
        low: Array,
        high: Array,
        ppo: PPO,
        rng: np.random.Generator,
        privileged: int = 0,
    ) -> None:
        self.low, self.high, self.ppo, self.privileged = low, high, ppo, privileged
        self.gamma, self.environments = ppo.gamma, ppo.environments
        self.method_parameters: Any = None
        self.weight_loss: Any = None
        self.actor = _orthogonal([observation_size, *ppo.hidden, len(low)], 0.01, rng)
        self.critic = _orthogonal([observation_size + privileged, *ppo.hidden, 1], 1.0, rng)
        self.actor.layers[-1].bias[:] = (low + high) / 2  # A servo's range need not centre on 0.
        self.noise = FlatWeights([(len(low),)])
        self.log_std: Array = self.noise.flat
        self._initial_log_std = ppo.initial_log_std + np.log((high - low) / 2)
        self.reset_noise()
        self.observations, self.returns = Moments(observation_size), Moments()

    @property
    def weights(self) -> Weights:
        return Weights(self.named())

    def named(self, gradients: bool = False) -> dict[str, Array]:
        return {
            **self.actor.named("actor", gradients=gradients),
            **self.critic.named("critic", gradients=gradients),
            "log_std": self.noise.gradient if gradients else self.log_std,
        }

    def accept_edits(self, before: Mapping[str, Array]) -> None:
        """Does nothing, as PPO has no copies of its weights to update."""

    def zero_actions(self) -> None:
        weight, bias = self.actor.first_copy()[-1]
        weight[:], bias[:] = 0, 0

    def reset_noise(self) -> None:
        self.log_std[:] = self._initial_log_std

    def sample(self, observations: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        if observations.ndim != 2:
            *shape, size = observations.shape
            actions, log_probs = self.sample(observations.reshape(-1, size), rng)
            return actions.reshape(*shape, -1), log_probs.reshape(shape)
        mean = self.actor.act(self.observations.normalise(observations))
        return gaussian(mean, self.log_std, rng.standard_normal(mean.shape, dtype=np.float32))

    @staticmethod
    def sample_stored(policy: Policy, observations: Array, rng: np.random.Generator) -> Array:
        mean = policy.unclipped(observations)
        noise = np.exp(policy.training["log_std"]) * rng.standard_normal(mean.shape)
        return np.asarray(mean + noise)

    def critic_inputs(self, inputs: Array, drawn: Array) -> Array:
        """Returns the critic's inputs: the actor's, then the `drawn` values if it sees them."""
        return np.concatenate([inputs, drawn], axis=-1) if self.privileged else inputs

    def value(self, inputs: Array) -> Array:
        values = self.critic.forward(inputs.reshape(-1, inputs.shape[-1]))
        return values.reshape(inputs.shape[:-1])

    def policy(self) -> Policy:
        training = name_layers("critic", self.critic.first_copy()) | {
            "log_std": self.log_std,
            "observation_variance": self.observations.variance,
            "counts": np.array([self.observations.count, self.returns.count]),
            "return_moments": np.array([self.returns.mean, self.returns.variance]),
        }
        return Policy(
            [(weight.copy(), bias.copy()) for weight, bias in self.actor.first_copy()],
            self.low,
            self.high,
            mean=self.observations.mean.copy(),
            std=self.observations.std,
            training={name: value.copy() for name, value in training.items()},
        )

    def load(self, policy: Policy, *, noise: bool, critic: bool) -> None:
        """Loads a PPO policy's actor and normaliser, and if asked its `noise` and `critic`."""
        training = policy.training
        pairs = list(zip(self.actor.first_copy(), policy.layers, strict=True))
        self.observations.load(policy)
        if noise:
            self.log_std[:] = training["log_std"]
        if critic:
            pairs += zip(self.critic.first_copy(), find_layers("critic", training), strict=True)
            self.returns.count = int(training["counts"][1])
            self.returns.mean, self.returns.variance = map(np.array, training["return_moments"])
        for (weight, bias), (new_weight, new_bias) in pairs:
            # One critic alone may be privileged, and a stored one may have spare outputs.
            size, width = len(bias), min(weight.shape[1], new_weight.shape[1])
            weight[:, :width], weight[:, width:] = new_weight[:size, :width], 0
            bias[:] = new_bias[:size]
