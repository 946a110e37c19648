"""The settings of any learner with a replay buffer and twin critics, and what they cost."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import Field

from carryover.inputs.values import Count, Fraction, Positive, Real
from carryover.learners.settings import (
    PER_ACTING_CALL,
    LearnerSettings,
    Sizes,
    Widths,
    activation_bytes,
    pass_microseconds,
)

_PER_UPDATE, _PASSES = 360, 2.65

Delay = Annotated[Count, Field(ge=1, le=100)]


class OffPolicySettings(LearnerSettings):
    has_replay_buffer = True
    shaping = {"hidden", "critic_hidden", "normalise_observations"}

    learning_rate: Positive = 2e-3
    gamma: Fraction = 0.99
    hidden: Widths = (128, 128)
    critic_hidden: Widths = (128, 128)
    normalise_observations: bool = True
    tau: Annotated[Real, Field(gt=0, le=1)] = 0.01
    minibatch: Annotated[Count, Field(ge=2, le=8192)] = 128
    environments: Annotated[Count, Field(ge=1, le=256)] = 8
    updates_per_step: Annotated[Real, Field(gt=0, le=100)] = 0.5
    actor_delay: Delay = 3
    warmup_steps: Annotated[Count, Field(ge=0)] = 5000
    buffer_size: Annotated[Count, Field(ge=256, le=10_000_000)] = 1_000_000

    def overridden(self, written: dict[str, Any], steps: int) -> Self:
        if "warmup_steps" not in self.model_fields_set | written.keys():
            # The default warm-up would leave a short run with no update.
            written = written | {"warmup_steps": min(self.warmup_steps, max(steps // 5, 100))}
        return super().overridden(written, steps)

    @property
    def microseconds(self) -> float:
        update = _PER_UPDATE + _PASSES * pass_microseconds(self.critic_hidden) * self.minibatch
        return PER_ACTING_CALL / self.environments + self.updates_per_step * update

    def memory(self, sizes: Sizes, steps: Sequence[float]) -> float:
        """Returns a run's bytes of memory. Each domain in `steps` has its own buffer."""
        rows = sum(min(taken, self.buffer_size) for taken in steps)
        buffers = rows * 4 * (2 * sizes.observation + sizes.action + 2)
        return buffers + activation_bytes(self.minibatch, self.hidden, self.critic_hidden)
