"""A squashed Gaussian actor, twin critics and a temperature, with their optimisers."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.learners.adam import Adam, Parameters
from carryover.learners.off_policy.network import Networks
from carryover.learners.policy import Policy, perceptron
from carryover.learners.sac.distribution import draw
from carryover.learners.sac.settings import SAC
from carryover.learners.statistics import Moments

CRITIC_WARMUP = 1000
"""An actor that was given its weights is held still for this many updates of a new critic."""
ADAM_EPSILON = 1e-8
GRADIENT_FLOOR = 1e-15
"""Added to gradients. Adam's moments of a dead unit would else become denormal, which is slow."""


class Agent:
    saved = (
        *("actor", "critics", "targets", "log_temperature", "optimisers", "observations"),
        *("own", "updates", "held_until", "is_new"),
    )

    def __init__(
        self, observation_size: int, low: Array, high: Array, sac: SAC, rng: np.random.Generator
    ) -> None:
        self.low, self.high, self.settings, self._size = low, high, sac, len(low)
        self.centre, self.radius = (((high + s * low) / 2).astype(np.float32) for s in (1, -1))
        self.gamma, self.environments = sac.gamma, sac.environments
        self.target_entropy = sac.target_entropy * len(low)
        self.actor = Networks(1, [observation_size, *sac.hidden, 2 * len(low)])
        shape = 2, [observation_size + len(low), *sac.critic_hidden, 1], sac.critic_norm
        self.critics = Networks(*shape)
        self.targets = None if sac.critic_norm == "batch" else Networks(*shape)
        self.actor.initialise(rng)
        self.critics.initialise(rng)
        for values in self.actor.arrays[-2:]:
            values *= 0.01  # As with PPO, the first policy stays at the middle of the range.
        self.follow_critics(1.0)
        self.log_temperature = Parameters([(1,)])
        self.log_temperature.flat[:] = math.log(sac.initial_temperature)
        self.optimisers = {
            name: Adam(getattr(self, name), sac.momentum, ADAM_EPSILON)
            for name in ("critics", "actor", "log_temperature")
        }
        self.observations = Moments(observation_size)
        self.own: Any = None
        self.updates, self.held_until, self.is_new = 0, 0, True
        self.log_std: Array = self.actor.layers[-1].bias[0, 0, len(low) :]

    @property
    def temperature(self) -> float:
        return math.exp(self.log_temperature.flat[0])

    def also_train(self, parameters: Sequence[Any]) -> None:
        if parameters:
            from carryover.learners.own_parameters import OwnParameters

            self.own = OwnParameters(parameters)

    def zero_actions(self) -> None:
        last = self.actor.layers[-1]
        last.weight[..., : self._size] = 0
        last.bias[..., : self._size] = np.arctanh(self.to_unit(0 * self.low).clip(-0.999, 0.999))
        self.is_new, self.held_until = False, CRITIC_WARMUP

    def reset_noise(self) -> None:
        self.actor.layers[-1].weight[..., self._size :], self.log_std[:] = 0, -1

    def inputs(self, observations: Array) -> Array:
        if self.settings.normalise_observations:
            return self.observations.normalise(observations)
        return observations.astype(np.float32, copy=False)

    def to_unit(self, actions: Array) -> Array:
        return np.asarray((actions - self.centre) / self.radius, np.float32)

    def sample(self, observations: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Uniform until the first update, unless the actor was given its weights."""
        shape, scale = (len(observations), self._size), float(np.log(self.radius).sum())
        if self.is_new:
            uniform = np.full(len(observations), -scale - self._size * math.log(2))
            return rng.uniform(self.low, self.high, shape), uniform
        outputs = self.actor.forward(self.inputs(observations))[0]
        drawn = draw(outputs, rng.standard_normal(shape, dtype=np.float32))
        return self.centre + self.radius * drawn.actions, drawn.log_prob - scale

    @staticmethod
    def sample_stored(policy: Policy, observations: Array, rng: np.random.Generator) -> Array:
        """The actor has a second head, which gives the noise's size in each state."""
        features = policy.features(observations.reshape(-1, observations.shape[-1]))
        noise = policy.training["noise.weight"], policy.training["noise.bias"]
        heads = [perceptron([head], features) for head in (policy.layers[-1], noise)]
        unit = draw(np.hstack(heads), rng.standard_normal(heads[0].shape)).actions
        actions = policy.low + (unit + 1) / 2 * (policy.high - policy.low)
        return np.reshape(actions, (*observations.shape[:-1], -1))

    def policy(self) -> Policy:
        """A copy of the actor's mean, as it is now."""
        layers = [
            (layer.weight[0].T.copy(), layer.bias[0, 0].copy()) for layer in self.actor.layers
        ]
        weight, bias = layers.pop()
        moments, is_normalised = self.observations, self.settings.normalise_observations
        training = {name: value.copy() for name, value in self._critic_arrays().items()} | {
            "noise.weight": weight[self._size :],
            "noise.bias": bias[self._size :],
            "log_temperature": self.log_temperature.flat.copy(),
            "observation_variance": moments.variance.copy(),
            "counts": np.array([moments.count]),
        }
        return Policy(
            [*layers, (weight[: self._size], bias[: self._size])],
            self.low,
            self.high,
            "relu",
            squash=True,
            mean=moments.mean.copy() if is_normalised else None,
            std=moments.std if is_normalised else None,
            training=training,
        )

    def load(self, policy: Policy, *, noise: bool, critic: bool) -> None:
        """Take the actor, normaliser and temperature from a policy of SAC's, and maybe more."""
        training, own = policy.training, self._critic_arrays()
        same_critics = all(n in training and training[n].shape == own[n].shape for n in own)
        same_inputs = (policy.mean is not None) == self.settings.normalise_observations
        if not same_inputs or (critic and not same_critics):
            raise InputError(
                "this method starts from the source policy's weights, so it needs the same "
                "`critic_hidden`, `critic_norm` and `normalise_observations` under `sac`"
            )
        *hidden, (weight, bias) = policy.layers
        last = np.vstack([weight, training["noise.weight"]]), [*bias, *training["noise.bias"]]
        for layer, (new_weight, new_bias) in zip(self.actor.layers, [*hidden, last], strict=True):
            layer.weight[0], layer.bias[0, 0] = new_weight.T, new_bias
        if policy.mean is not None:
            self.observations.count = int(training["counts"][0])
            self.observations.mean = np.array(policy.mean)
            self.observations.variance = np.array(training["observation_variance"])
        self.log_temperature.flat[:] = training["log_temperature"]
        if not noise:
            self.reset_noise()
        for name, value in own.items() if critic else ():
            value[:] = training[name]
        self.follow_critics(1.0)
        self.is_new, self.held_until = False, 0 if critic else CRITIC_WARMUP

    def _critic_arrays(self) -> dict[str, Array]:
        arrays = {f"critics.{self.settings.critic_norm}": self.critics.flat}
        for depth, layer in enumerate(self.critics.normalisers):
            arrays |= {f"critics.{depth}.{name}": getattr(layer, name) for name in layer.saved}
        return arrays

    def follow_critics(self, rate: float) -> None:
        if self.targets:
            self.targets.flat *= 1 - rate
            self.targets.flat += rate * self.critics.flat

    def step(self, name: str) -> None:
        getattr(self, name).gradient += GRADIENT_FLOOR
        self.optimisers[name].step(self.settings.learning_rate, math.inf)
