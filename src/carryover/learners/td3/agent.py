"""A deterministic actor and twin critics, each with a target network."""

import math

import numpy as np

from carryover.arrays import Array
from carryover.learners import protocol
from carryover.learners.adam import Adam
from carryover.learners.network import Networks
from carryover.learners.off_policy.agent import ADAM_EPSILON, OffPolicyAgent
from carryover.learners.policy import Policy
from carryover.learners.td3.settings import TD3


class Agent(OffPolicyAgent):
    __doc__ = protocol.Agent.__doc__
    saved = ("target_actor", "target_critics")
    settings: TD3

    def __init__(
        self, observation_size: int, low: Array, high: Array, td3: TD3, rng: np.random.Generator
    ) -> None:
        super().__init__(observation_size, low, high, td3)
        actor = [observation_size, *td3.hidden, len(low)]
        critic = [observation_size + len(low), *td3.critic_hidden, 1]
        self.actor, self.target_actor = Networks(1, actor), Networks(1, actor)
        self.critics, self.target_critics = Networks(2, critic), Networks(2, critic)
        self.actor.initialise(rng)
        self.critics.initialise(rng)
        self.move_targets(1.0)
        self.optimisers = {
            name: Adam(getattr(self, name), epsilon=ADAM_EPSILON) for name in ("actor", "critics")
        }
        self.log_std: Array = np.log(td3.exploration_noise * self.radius)

    def move_targets(self, rate: float) -> None:
        self.target_actor.move_toward(self.actor, rate)
        self.target_critics.move_toward(self.critics, rate)

    def reset_noise(self) -> None:
        """Does nothing, as TD3's noise is never learned."""

    def _explore(self, outputs: Array, noise: Array) -> tuple[Array, Array]:
        size = self.settings.exploration_noise
        log_prob = -(noise**2 / 2 + math.log(size * math.sqrt(2 * math.pi))).sum(axis=-1)
        return np.tanh(outputs) + size * noise, log_prob

    @staticmethod
    def sample_stored(policy: Policy, observations: Array, rng: np.random.Generator) -> Array:
        mean = policy(observations)
        return np.asarray(mean + policy.training["noise"] * rng.standard_normal(mean.shape))

    def policy(self) -> Policy:
        training = {"twin_critics": self.critics.flat, "noise": np.exp(self.log_std)}
        return self._as_policy(self._actor_layers(), training)

    def load(self, policy: Policy, *, noise: bool, critic: bool) -> None:
        self._load(policy, policy.layers, {"twin_critics": self.critics.flat} if critic else {})
