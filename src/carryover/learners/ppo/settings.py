"""PPO's settings, their defaults on each robot, and what they cost."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from carryover.inputs.values import Count, Fraction, NonNegative, Positive, Real
from carryover.learners.settings import (
    PER_ACTING_CALL,
    Critic,
    LearnerSettings,
    Sizes,
    Widths,
    activation_bytes,
    pass_microseconds,
)

MAX_BATCH = 65_536

_PER_MINIBATCH, _PER_SAMPLE = 55, 0.15
_ROLLOUT_COPIES = 4
"""PPO holds each step on its own, stacked, as samples, and as the method's rewards need it."""

ROBOT_DEFAULTS: dict[str, dict[str, Any]] = {
    "HalfCheetah-v5": {"epochs": 6, "gamma": 0.98, "gae_lambda": 0.92, "initial_log_std": -1.4},
    "Hopper-v5": {
        "learning_rate": 2e-3,
        "minibatch": 256,
        "gae_lambda": 0.98,
        "entropy_bonus": 0.01,
    },
}
"""Where a robot's settings differ: the winners of the studies tune-cheetah and tune-hopper."""

_TUNED = ("scratch", "warm-start", "atl", "kickstarting", "jump-start", "residual")
METHOD_DEFAULTS: dict[str, dict[str, dict[str, Any]]] = {
    "HalfCheetah-v5": {kind: {"learning_rate": 3e-3, "initial_log_std": -0.9} for kind in _TUNED},
    "Walker2d-v5": {kind: {"learning_rate": 3e-3} for kind in _TUNED},
    "Hopper-v5": {
        kind: {"learning_rate": 1e-3 if kind in ("scratch", "warm-start") else 3e-3}
        for kind in _TUNED
    },
}
"""By robot and kind of method, the winners of the studies tune-ppo-*. They override the robot's."""


class PPO(LearnerSettings):
    stored_array = "log_std"
    robot_defaults = ROBOT_DEFAULTS
    method_defaults = METHOD_DEFAULTS

    learning_rate: Positive = 1e-3
    anneal: bool = True
    gamma: Fraction = 0.99
    gae_lambda: Fraction = 0.95
    hidden: Widths = (64, 64)
    environments: Annotated[Count, Field(ge=1, le=256)] = 32
    rollout_steps: Annotated[Count, Field(ge=1)] = 64
    minibatch: Annotated[Count, Field(ge=2, le=8192)] = 512
    epochs: Annotated[Count, Field(ge=1, le=100)] = 8
    clip: Positive = 0.2
    entropy_bonus: NonNegative = 0.0
    initial_log_std: Annotated[Real, Field(ge=-5, le=2)] = -0.5
    max_grad_norm: Positive = 1.0
    critic: Critic = None

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if self.environments * self.rollout_steps > MAX_BATCH:
            raise ValueError(f"environments x rollout_steps may be at most {MAX_BATCH}. Lower one")
        return self

    @property
    def microseconds(self) -> float:
        """A rough cost of one step: its share of choosing actions, and of the update's epochs."""
        minibatch = min(self.minibatch, self.environments * self.rollout_steps)
        epoch = _PER_MINIBATCH / minibatch + _PER_SAMPLE + pass_microseconds(self.hidden)
        return PER_ACTING_CALL / self.environments + self.epochs * epoch

    def memory(self, sizes: Sizes, steps: Sequence[float]) -> float:
        rollout = self.environments * self.rollout_steps * 8 * 2 * sum(sizes)
        return _ROLLOUT_COPIES * rollout + activation_bytes(
            self.minibatch, self.hidden, self.hidden
        )
