"""What a study needs to know of any learner, without loading it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field

from carryover.inputs.values import Count, Spec

Widths = Annotated[
    tuple[Annotated[Count, Field(ge=1, le=512)], ...], Field(min_length=1, max_length=4)
]

# Microseconds on a typical core. benchmarks/ppo_cost.py gives their proportions.
PER_ACTING_CALL = 62
_PER_WEIGHT = 1.15e-4
_TYPICAL_OBSERVATIONS = 17


Critic = Literal["plain", "privileged"] | None
"""Whether it sees the values that were drawn for the episode."""


class Sizes(NamedTuple):
    observation: int
    state: int
    action: int


class LearnerSettings(Spec):
    has_replay_buffer: ClassVar[bool] = False
    stored_array: ClassVar[str]
    """The name of an array in `Policy.training` that no other learner stores."""
    shaping: ClassVar[set[str]] = {"hidden"}
    """The settings that must be the source policy's, to start from its weights."""
    robot_defaults: ClassVar[dict[str, dict[str, Any]]] = {}
    """Where a built-in robot's defaults differ."""
    method_defaults: ClassVar[dict[str, dict[str, dict[str, Any]]]] = {}
    """The same by robot and kind of method. They override the robot's, but not for a source."""

    hidden: Widths
    environments: int
    minibatch: int

    @property
    def is_privileged(self) -> bool:
        return getattr(self, "critic", None) == "privileged"

    def overridden(self, written: dict[str, Any], steps: int) -> Self:
        """Returns these settings with a method's `written` ones on top, for a run of `steps`."""
        return self.model_validate(self.model_dump() | written)

    @property
    def microseconds(self) -> float:
        """A rough cost of one step, without its physics."""
        raise NotImplementedError

    def memory(self, sizes: Sizes, steps: Sequence[float]) -> float:
        """The bytes of experience and activations, for a run of so many `steps` in each domain."""
        raise NotImplementedError


def pass_microseconds(hidden: Sequence[int]) -> float:
    """What one sample costs in an update of networks with these layers."""
    return _PER_WEIGHT * sum(n * m for n, m in pairwise((_TYPICAL_OBSERVATIONS, *hidden)))


def activation_bytes(minibatch: int, actor: Sequence[int], critic: Sequence[int]) -> int:
    """Returns the bytes of an update's activations: this step's, the next's, and gradients."""
    return 3 * minibatch * 4 * (sum(actor) + 2 * sum(critic))
