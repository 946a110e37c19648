"""All that a method is given."""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.fitting.logs.log import Log
from carryover.learners.policy import Act, Policy, normalise, perceptron
from carryover.learners.ppo.settings import PPO
from carryover.learners.sac.settings import SAC
from carryover.methods.base.distillation import ROBOTS, adopted
from carryover.methods.base.worlds import Source, Target

NO_NOISE = (
    "the source policy has no exploration noise to sample: only one that carryover's PPO or SAC "
    "trained has. Use its deterministic actions, as with `source_action: deterministic`"
)


def stream(seed: int, name: str) -> np.random.Generator:
    """A random stream of its own for each purpose, so that one cannot disturb another."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


@dataclass(frozen=True)
class Context:
    seed: int
    learner: str
    ppo: PPO
    sac: SAC
    options: Mapping[str, Any]
    """The method's own settings, from its entry in the study file."""
    observation_size: int
    low: Array
    high: Array
    target: Target
    source: Source
    source_policy: Act
    log: Callable[[Mapping[str, float]], None]
    """Appends a row to progress.csv. A checkpoint may be taken here."""
    logs: Log | None = None
    """The rows of the task's `logs`."""
    is_imported: bool = False
    """Whether the source policy is an ONNX file or one of Stable-Baselines3."""

    def rng(self, name: str) -> np.random.Generator:
        return stream(self.seed, name)

    @cached_property
    def source_network(self) -> Policy | None:
        """The source policy as weights for a learner to start from, if it can be had so."""
        if not self.is_imported:
            return self._trained
        algorithm = import_module(f"carryover.learners.{self.learner}.agent")
        spaces, rng = (self.observation_size, self.low, self.high), self.rng("adoption")
        blank = algorithm.Agent(*spaces, getattr(self, self.learner), self.rng("weights")).policy()
        return adopted(self.source_policy, blank, self.source.robots(ROBOTS, rng), rng)

    @property
    def _trained(self) -> Policy | None:
        policy = self.source_policy
        return policy if isinstance(policy, Policy) and policy.training else None

    @property
    def source_log_std(self) -> Array | None:
        """The log standard deviation of the source policy's exploration noise, if PPO's."""
        return self._trained.training.get("log_std") if self._trained else None

    def sample_source_policy(self, observations: Array, rng: np.random.Generator) -> Array:
        """The source policy's actions with the exploration noise that it was trained with."""
        network, log_std = self._trained, self.source_log_std
        if network is None:
            raise InputError(NO_NOISE)
        if log_std is None:
            return _sample_squashed(network, observations, rng)
        mean = network.unclipped(observations)
        return np.asarray(mean + np.exp(log_std) * rng.standard_normal(mean.shape))


def _sample_squashed(policy: Policy, observations: Array, rng: np.random.Generator) -> Array:
    """SAC's actor has a second head, which gives the noise's size in each state."""
    from carryover.learners.sac.gradient import draw

    inputs = observations.reshape(-1, observations.shape[-1])
    if policy.mean is not None and policy.std is not None:
        inputs = normalise(inputs, policy.mean, policy.std)
    *hidden, last = policy.layers
    noise = policy.training["noise.weight"], policy.training["noise.bias"]
    heads = [perceptron([*hidden, head], inputs, policy.activation) for head in (last, noise)]
    unit = draw(np.hstack(heads), rng.standard_normal(heads[0].shape)).actions
    actions = policy.low + (unit + 1) / 2 * (policy.high - policy.low)
    return np.reshape(actions, (*observations.shape[:-1], -1))
