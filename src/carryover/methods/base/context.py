"""All that a method is given."""

import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any, Protocol

import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.fitting.logs.log import Log
from carryover.learners.policy import Act, Policy, name_layers
from carryover.learners.protocol import Agent
from carryover.learners.registry import LEARNERS, agent_class, settings_class
from carryover.learners.settings import LearnerSettings
from carryover.learners.weights import Weights
from carryover.methods.base.worlds import Source, Target

NO_NOISE = (
    "the source policy has no exploration noise to sample: only one that carryover "
    "trained has. Use its deterministic actions, as with `source_action: deterministic`"
)


def stream(seed: int, name: str) -> np.random.Generator:
    """A random stream of its own for each purpose, so that one cannot disturb another."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


class Folders(Protocol):
    folder: Path

    @cached_property
    def source_folder(self) -> Path: ...


@dataclass(frozen=True)
class Context:
    """Everything that a method is given: the robots, the source policy and the run's settings.

    Attributes:
        seed: The run's seed.
        learner: The learner's name: "ppo", "sac" or "td3".
        learning: The hyperparameters of the learner in use, such as `learning.gamma`.
            docs/learners.md lists them.
        ppo, sac, td3: Each learner's hyperparameters. An unused learner has its default values.
        options: The method's options from the study file, as a plain dict.
        observation_size: The length of one observation.
        low, high: The bounds of an action, each (action size,).
        target: The target robot.
        source: The source simulator.
        source_policy: The source policy as a function, without exploration noise. It maps (batch,
            observation size) to (batch, action size).
        log: A function `log(scalars)` that appends a dict of numbers to `progress.csv`, as one
            row. A call may also save a checkpoint.
        logs: The motion that was recorded on the target robot, or None if the task has no `logs`.
        is_imported: True if another library trained the source policy, as with an ONNX file.
        privileged: With `critic: privileged` in the study, the critic gets the drawn values as
            extra inputs (see docs/families.md). This is the number of those inputs, or else 0.
    """

    seed: int
    learner: str
    learning: LearnerSettings
    options: Mapping[str, Any]
    observation_size: int
    low: Array
    high: Array
    target: Target
    source: Source
    source_policy: Act
    log: Callable[[Mapping[str, float]], None]
    logs: Log | None = None
    is_imported: bool = False
    privileged: int = 0
    _folders: Folders | None = None

    def __post_init__(self) -> None:
        defaults = {name: settings_class(name).model_validate({}) for name in LEARNERS}
        vars(self).update(defaults | {self.learner: self.learning})

    @property
    def folder(self) -> Path:
        """The `Path` of an empty folder for your files. The run stores them as `files/`.

        Checkpoints include these files. Close each file after writing, because an open file
        prevents a checkpoint. Your files need not be identical when you repeat the run. For
        example, you can store timings, and `carryover verify` still passes.
        """
        assert self._folders
        return self._folders.folder

    @property
    def source_folder(self) -> Path:
        """The `Path` of a read-only folder, with any files that the source policy's run saved.

        It is empty if that run saved no file, or if
        the source policy does not come from a carryover run.
        """
        assert self._folders
        return self._folders.source_folder

    def new_agent(self, observation_size: int | None = None) -> Agent:
        """Returns an untrained agent. With an `observation_size`, its critic is a plain one."""
        spaces = observation_size or self.observation_size, self.low, self.high
        privileged = [self.privileged] if self.privileged and not observation_size else []
        kind = agent_class(self.learner)
        agent: Agent = kind(*spaces, self.learning, self.rng("weights"), *privileged)
        return agent

    def rng(self, name: str) -> np.random.Generator:
        """Returns a new NumPy random generator, seeded by the run's seed and the text `name`.

        A second call with the same name restarts the same sequence of numbers. To avoid repeats,
        create each generator once, in `start`, and keep it.
        """
        return stream(self.seed, name)

    @cached_property
    def source_network(self) -> Policy | None:
        """The source policy as weights that the learner can start from, or None if it has none.

        An imported policy is first copied or distilled into the learner's network.
        """
        if not self.is_imported:
            return self._trained
        from carryover.methods.base.distillation import ROBOTS, distilled

        rng, blank = self.rng("adoption"), self.new_agent().policy()
        return distilled(self.source_policy, blank, self.source.robots(ROBOTS, rng), rng)

    @cached_property
    def source_weights(self) -> Mapping[str, Array]:
        """The source policy's weights: read-only arrays, named as in `self.agent.weights`.

        The actor is always included. The critics are included only if your agent has the same
        learner and the same layer sizes as the source policy.
        """
        policy, agent = self.source_network or self.source_policy, self.new_agent()
        if not (isinstance(policy, Policy) and policy.layers):
            raise InputError(
                "`source_weights` needs a source policy with layers, such as a run's folder or an "
                ".onnx file. This run has a plain function, or no source policy"
            )
        found = Weights(name_layers("actor", policy.layers))
        if (policy.trained_by, policy.widths) == (self.learner, agent.policy().widths):
            with suppress(InputError, ValueError):  # Its critics may have other layers.
                agent.load(policy, noise=True, critic=True)
                found = agent.weights
        arrays = found.copy()
        for array in arrays.values():
            array.flags.writeable = False
        return MappingProxyType(arrays)

    @property
    def _trained(self) -> Policy | None:
        policy = self.source_policy
        return policy if isinstance(policy, Policy) and policy.training else None

    @property
    def source_log_std(self) -> Array | None:
        """The log standard deviation of the source policy's exploration noise, as (action size,).

        It is None unless carryover's PPO trained the source policy.
        """
        return self._trained.training.get("log_std") if self._trained else None

    def sample_source_policy(self, observations: Array, rng: np.random.Generator) -> Array:
        """Returns the source policy's actions with its exploration noise, as (batch, action size).

        Args:
            observations: (batch, observation size).
            rng: The NumPy generator for the noise.

        Raises:
            InputError: If the source policy was not trained by one of carryover's learners.
        """
        if self._trained is None or not (learner := self._trained.trained_by):
            raise InputError(NO_NOISE)
        return np.asarray(agent_class(learner).sample_stored(self._trained, observations, rng))
