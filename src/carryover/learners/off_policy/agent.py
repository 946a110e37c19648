"""What the agents with a replay buffer share: a squashed actor, its normaliser and their state."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.learners import protocol
from carryover.learners.adam import Adam
from carryover.learners.network import Networks
from carryover.learners.off_policy.settings import OffPolicySettings
from carryover.learners.policy import Layers, Policy
from carryover.learners.statistics import Moments
from carryover.learners.weights import Weights

CRITIC_WARMUP = 1000
"""An actor that was given its weights is held still for this many updates of a new critic."""
ADAM_EPSILON = 1e-8


class OffPolicyAgent(protocol.Agent):
    saved: tuple[str, ...] = (
        *("actor", "critics", "optimisers", "observations"),
        *("method_parameters", "updates", "held_until", "is_new"),
    )
    actor: Networks
    critics: Networks
    optimisers: dict[str, Adam]
    """By the name of the attribute that each one trains."""

    def __init__(
        self,
        observation_size: int,
        low: Array,
        high: Array,
        settings: OffPolicySettings,
        privileged: int = 0,
    ) -> None:
        self.observation_size, self.privileged = observation_size, privileged
        self.low, self.high, self.settings, self._size = low, high, settings, len(low)
        self.centre, self.radius = (((high + s * low) / 2).astype(np.float32) for s in (1, -1))
        self._log_volume = float(np.log(self.radius).sum())
        self.gamma, self.environments = settings.gamma, settings.environments
        self.observations = Moments(observation_size)
        self.method_parameters: Any = None
        self.weight_loss: Any = None
        self.updates, self.held_until, self.is_new = 0, 0, True

    @property
    def weights(self) -> Weights:
        return Weights(self.named())

    def named(self, gradients: bool = False) -> dict[str, Array]:
        return {
            **self.actor.named("actor", gradients=gradients),
            **self.critics.named("critic1", "critic2", gradients=gradients),
        }

    def accept_edits(self, before: Mapping[str, Array]) -> None:
        """Copies the weights to the target networks. An edited actor skips the random start."""
        self.move_targets(1.0)
        for name, array in self.named().items():
            if name.startswith("actor") and not np.array_equal(array, before.get(name, array)):
                self.is_new = False

    def zero_actions(self) -> None:
        last = self.actor.layers[-1]
        last.weight[..., : self._size] = 0
        last.bias[..., : self._size] = np.arctanh(self.to_unit(0 * self.low).clip(-0.999, 0.999))
        self._start_from_weights(has_critic=False)

    def inputs(self, observations: Array) -> Array:
        """Returns the actor's inputs: observations without drawn values, normalised if so set."""
        observations = observations[..., : self.observation_size]
        if self.settings.normalise_observations:
            return self.observations.normalise(observations)
        return np.array(observations, np.float32, order="C")

    def to_unit(self, actions: Array) -> Array:
        return np.asarray((actions - self.centre) / self.radius, np.float32)

    def sample(self, observations: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Returns exploring actions and their log-densities.

        Actions are uniformly random until the first update, unless the actor was given weights.
        """
        shape, scale = (len(observations), self._size), self._log_volume
        if self.is_new:
            uniform = np.full(len(observations), -scale - self._size * math.log(2))
            return rng.uniform(self.low, self.high, shape), uniform
        outputs = self.actor.act(self.inputs(observations))
        actions, log_prob = self._explore(outputs, rng.standard_normal(shape, dtype=np.float32))
        return self.centre + self.radius * actions, log_prob - scale

    def step(self, name: str) -> None:
        """Steps the optimiser `name`, after adding any `weight_loss` gradient for its network."""
        if self.weight_loss and name == "critics":
            self.weight_loss.add_gradients("critic")
        elif self.weight_loss and name == "actor":
            self.weight_loss.add_gradients(("actor", "noise"), self.method_parameters)
        self.optimisers[name].step(self.settings.learning_rate)

    def move_targets(self, rate: float) -> None:
        raise NotImplementedError

    def _explore(self, outputs: Array, noise: Array) -> tuple[Array, Array]:
        """Returns noisy actions on the scale of [-1, 1], and their log-densities."""
        raise NotImplementedError

    def _actor_layers(self) -> list[tuple[Array, Array]]:
        return [(weight.copy(), bias.copy()) for weight, bias in self.actor.first_copy()]

    def _as_policy(self, layers: Layers, training: dict[str, Array]) -> Policy:
        moments, is_normalised = self.observations, self.settings.normalise_observations
        kept = {"observation_variance": moments.variance, "counts": np.array([moments.count])}
        return Policy(
            layers,
            self.low,
            self.high,
            "relu",
            squash=True,
            mean=moments.mean.copy() if is_normalised else None,
            std=moments.std if is_normalised else None,
            training={name: value.copy() for name, value in (training | kept).items()},
        )

    def _load(self, policy: Policy, layers: Layers, critics: dict[str, Array]) -> None:
        """Loads `layers` into the actor, and the normaliser and any `critics` from `policy`."""
        training = policy.training
        same_critics = all(
            n in training and training[n].shape == a.shape for n, a in critics.items()
        )
        if not same_critics or (policy.mean is not None) != self.settings.normalise_observations:
            raise InputError(
                "this method starts from the source policy's weights, so its learner needs the "
                f"same {', '.join(f'`{name}`' for name in sorted(self.settings.shaping))}"
            )
        for layer, (weight, bias) in zip(self.actor.layers, layers, strict=True):
            layer.weight[0], layer.bias[0, 0] = weight.T, bias
        if policy.mean is not None:
            self.observations.load(policy)
        for name, value in critics.items():
            value[:] = training[name]
        self._start_from_weights(has_critic=bool(critics))

    def _start_from_weights(self, has_critic: bool) -> None:
        self.move_targets(1.0)
        self.is_new, self.held_until = False, 0 if has_critic else CRITIC_WARMUP
