"""A squashed Gaussian actor, twin critics and a temperature, with their optimisers."""

import math

import numpy as np

from carryover.arrays import Array
from carryover.kernels.sac import squashed_gaussian
from carryover.learners import protocol
from carryover.learners.adam import Adam, FlatWeights
from carryover.learners.network import Networks
from carryover.learners.off_policy.agent import ADAM_EPSILON, OffPolicyAgent
from carryover.learners.policy import Policy, perceptron
from carryover.learners.sac.settings import SAC


class Agent(OffPolicyAgent):
    __doc__ = protocol.Agent.__doc__
    saved = ("targets", "log_temperature")
    settings: SAC

    def __init__(
        self,
        observation_size: int,
        low: Array,
        high: Array,
        sac: SAC,
        rng: np.random.Generator,
        privileged: int = 0,
    ) -> None:
        super().__init__(observation_size, low, high, sac, privileged)
        self.target_entropy = sac.target_entropy * len(low)
        self.actor = Networks(1, [observation_size, *sac.hidden, 2 * len(low)])
        shape = (
            2,
            [observation_size + privileged + len(low), *sac.critic_hidden, 1],
            sac.critic_norm,
        )
        self.critics = Networks(*shape)
        self.targets = None if sac.critic_norm == "batch" else Networks(*shape)
        self.actor.initialise(rng)
        self.critics.initialise(rng)
        for values in self.actor.arrays[-2:]:
            values *= 0.01  # As with PPO, the first policy stays at the middle of the range.
        self.move_targets(1.0)
        self.log_temperature = FlatWeights([(1,)])
        self.log_temperature.flat[:] = math.log(sac.initial_temperature)
        self.optimisers = {
            name: Adam(getattr(self, name), momentum=sac.momentum, epsilon=ADAM_EPSILON)
            for name in ("critics", "actor", "log_temperature")
        }
        self.log_std: Array = self.actor.layers[-1].bias[0, 0, len(low) :]

    @property
    def temperature(self) -> float:
        return math.exp(self.log_temperature.flat[0])

    def named(self, gradients: bool = False) -> dict[str, Array]:
        """Returns the arrays by name. The last layer's log std head is named "noise"."""
        found = super().named(gradients)
        for part in ("weight", "bias"):
            last = f"actor.{len(self.actor.layers) - 1}.{part}"
            found[last], found[f"noise.{part}"] = np.split(found[last], 2)
        return found

    def reset_noise(self) -> None:
        self.actor.layers[-1].weight[..., self._size :], self.log_std[:] = 0, -1

    def _explore(self, outputs: Array, noise: Array) -> tuple[Array, Array]:
        return squashed_gaussian(outputs, noise)[:2]

    @staticmethod
    def sample_stored(policy: Policy, observations: Array, rng: np.random.Generator) -> Array:
        """Returns a stored policy's actions, with the noise that its second head gives."""
        features = policy.features(observations.reshape(-1, observations.shape[-1]))
        noise = policy.training["noise.weight"], policy.training["noise.bias"]
        heads = [perceptron([head], features) for head in (policy.layers[-1], noise)]
        draws = rng.standard_normal(heads[0].shape, dtype=np.float32)
        unit = squashed_gaussian(np.hstack(heads), draws)[0]
        actions = policy.low + (unit + 1) / 2 * (policy.high - policy.low)
        return np.reshape(actions, (*observations.shape[:-1], -1))

    def policy(self) -> Policy:
        *hidden, (weight, bias) = self._actor_layers()
        training = self._critic_arrays() | {
            "noise.weight": weight[self._size :],
            "noise.bias": bias[self._size :],
            "log_temperature": self.log_temperature.flat,
        }
        return self._as_policy([*hidden, (weight[: self._size], bias[: self._size])], training)

    def load(self, policy: Policy, *, noise: bool, critic: bool) -> None:
        """Loads a SAC policy's actor, normaliser and temperature; if asked, noise and critics."""
        training, (*hidden, (weight, bias)) = policy.training, policy.layers
        last = np.vstack([weight, training["noise.weight"]]), np.r_[bias, training["noise.bias"]]
        self._load(policy, [*hidden, last], self._critic_arrays() if critic else {})
        self.log_temperature.flat[:] = training["log_temperature"]
        if not noise:
            self.reset_noise()

    def _critic_arrays(self) -> dict[str, Array]:
        arrays = {f"critics.{self.settings.critic_norm}": self.critics.flat}
        for depth, layer in enumerate(self.critics.normalisers):
            mean, variance = layer.running[..., None]
            arrays[f"critics.{depth}.running_mean"] = mean
            arrays[f"critics.{depth}.running_variance"] = variance
        return arrays

    def move_targets(self, rate: float) -> None:
        if self.targets:
            self.targets.move_toward(self.critics, rate)
