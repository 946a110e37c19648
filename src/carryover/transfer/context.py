"""All that a method is given."""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from carryover.arrays import Array
from carryover.study.ppo import PPO
from carryover.transfer.policy import Act, Policy
from carryover.transfer.worlds import Source, Target


def stream(seed: int, name: str) -> np.random.Generator:
    """A random stream of its own for each purpose, so that one cannot disturb another."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


@dataclass(frozen=True)
class Context:
    seed: int
    ppo: PPO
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

    def rng(self, name: str) -> np.random.Generator:
        return stream(self.seed, name)

    @property
    def source_network(self) -> Policy | None:
        """The source policy, if PPO trained it and so its weights and noise can be reused."""
        policy = self.source_policy
        return policy if isinstance(policy, Policy) and policy.training else None


class Learns(Protocol):
    """All that a run asks of a method."""

    def __init__(self, context: Context) -> None: ...

    def learn(self) -> None: ...

    def policy(self) -> Act: ...
