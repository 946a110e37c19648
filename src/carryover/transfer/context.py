"""All that a method is given."""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np

from carryover.arrays import Array
from carryover.fitting.log import Log
from carryover.learners.policy import Act, Policy
from carryover.study.ppo import PPO
from carryover.study.sac import SAC
from carryover.transfer.adoption import ROBOTS, adopted
from carryover.transfer.worlds import Source, Target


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
        """The log standard deviation of the source policy's exploration noise, if it has any."""
        return self._trained.training.get("log_std") if self._trained else None

    def sample_source_policy(self, observations: Array, rng: np.random.Generator) -> Array:
        """The source policy's actions with its exploration noise, if PPO trained it."""
        network, log_std = self._trained, self.source_log_std
        if network is None or log_std is None:
            return self.source_policy(observations)
        mean = network.unclipped(observations)
        return np.asarray(mean + np.exp(log_std) * rng.standard_normal(mean.shape))
