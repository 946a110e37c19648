"""A deterministic actor and twin critics, each with a target network."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.learners.adam import Adam
from carryover.learners.off_policy.network import Networks
from carryover.learners.policy import Policy
from carryover.learners.statistics import Moments
from carryover.learners.td3.settings import TD3

CRITIC_WARMUP = 1000
"""An actor that was given its weights is held still for this many updates of a new critic."""


class Agent:
    saved = (
        *("actor", "critics", "target_actor", "target_critics", "optimisers", "observations"),
        *("own", "updates", "held_until", "is_new"),
    )

    def __init__(
        self, observation_size: int, low: Array, high: Array, td3: TD3, rng: np.random.Generator
    ) -> None:
        self.low, self.high, self.settings = low, high, td3
        self.centre, self.radius = (high + low) / 2, (high - low) / 2
        self.gamma, self.environments = td3.gamma, td3.environments
        actor = [observation_size, *td3.hidden, len(low)]
        critic = [observation_size + len(low), *td3.critic_hidden, 1]
        self.actor, self.target_actor = Networks(1, actor), Networks(1, actor)
        self.critics, self.target_critics = Networks(2, critic), Networks(2, critic)
        self.actor.initialise(rng)
        self.critics.initialise(rng)
        self.move_targets(1.0)
        self.optimisers = [Adam(each, epsilon=1e-8) for each in (self.actor, self.critics)]
        self.log_std: Array = np.log(td3.exploration_noise * self.radius)
        self.observations = Moments(observation_size)
        self.own: Any = None
        self.updates, self.held_until, self.is_new = 0, 0, True

    def move_targets(self, rate: float) -> None:
        self.target_actor.flat += rate * (self.actor.flat - self.target_actor.flat)
        self.target_critics.flat += rate * (self.critics.flat - self.target_critics.flat)

    def also_train(self, parameters: Sequence[Any]) -> None:
        if parameters:
            from carryover.learners.own_parameters import OwnParameters

            self.own = OwnParameters(parameters)

    def zero_actions(self) -> None:
        last = self.actor.layers[-1]
        last.weight[:] = 0
        last.bias[:] = np.arctanh((-self.centre / self.radius).clip(-0.999, 0.999))
        self._start_from_weights(has_critic=False)

    def reset_noise(self) -> None:
        """The noise is never learned."""

    def inputs(self, observations: Array) -> Array:
        if self.settings.normalise_observations:
            return self.observations.normalise(observations)
        return observations.astype(np.float32)

    def sample(self, observations: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Uniform until the first update, unless the actor was given its weights."""
        shape = len(observations), len(self.low)
        if self.is_new:
            uniform = np.full(len(observations), -np.log(2 * self.radius).sum())
            return rng.uniform(self.low, self.high, shape), uniform
        mean = self.centre + self.radius * np.tanh(self.actor.forward(self.inputs(observations))[0])
        noise = rng.standard_normal(shape)
        log_prob = -(noise**2 / 2 + self.log_std + np.log(2 * np.pi) / 2).sum(axis=-1)
        return mean + np.exp(self.log_std) * noise, log_prob

    @staticmethod
    def sample_stored(policy: Policy, observations: Array, rng: np.random.Generator) -> Array:
        mean = policy(observations)
        return np.asarray(mean + policy.training["noise"] * rng.standard_normal(mean.shape))

    def policy(self) -> Policy:
        moments, is_normalised = self.observations, self.settings.normalise_observations
        return Policy(
            [(layer.weight[0].T.copy(), layer.bias[0, 0].copy()) for layer in self.actor.layers],
            self.low,
            self.high,
            "relu",
            squash=True,
            mean=moments.mean.copy() if is_normalised else None,
            std=moments.std if is_normalised else None,
            training={
                "twin_critics": self.critics.flat.copy(),
                "noise": np.exp(self.log_std),
                "observation_variance": moments.variance.copy(),
                "counts": np.array([moments.count]),
            },
        )

    def load(self, policy: Policy, *, noise: bool, critic: bool) -> None:
        critics = policy.training["twin_critics"]
        same_inputs = (policy.mean is not None) == self.settings.normalise_observations
        if not same_inputs or (critic and critics.shape != self.critics.flat.shape):
            raise InputError(
                "this method starts from the source policy's weights, so it needs the same "
                "`critic_hidden` and `normalise_observations` under `td3`"
            )
        for layer, (weight, bias) in zip(self.actor.layers, policy.layers, strict=True):
            layer.weight[0], layer.bias[0, 0] = weight.T, bias
        if policy.mean is not None:
            self.observations.count = int(policy.training["counts"][0])
            self.observations.mean = np.array(policy.mean)
            self.observations.variance = np.array(policy.training["observation_variance"])
        if critic:
            self.critics.flat[:] = critics
        self._start_from_weights(critic)

    def _start_from_weights(self, has_critic: bool) -> None:
        self.move_targets(1.0)
        self.is_new, self.held_until = False, 0 if has_critic else CRITIC_WARMUP
