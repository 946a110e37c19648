"""SAC's settings."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from carryover.errors import InputError, unknown
from carryover.inputs.values import Positive, Real, refuse_unknown
from carryover.learners.off_policy.settings import OffPolicySettings
from carryover.learners.settings import Critic

PRESETS: dict[str, dict[str, Any]] = {
    # Haarnoja et al. 2018, which are also Stable-Baselines3's defaults.
    "textbook": {
        "learning_rate": 3e-4,
        "momentum": 0.9,
        "gamma": 0.99,
        "hidden": [256, 256],
        "critic_hidden": [256, 256],
        "critic_norm": "none",
        "normalise_observations": False,
        "tau": 0.005,
        "minibatch": 256,
        "environments": 1,
        "updates_per_step": 1,
        "actor_delay": 1,
        "warmup_steps": 100,
        "initial_temperature": 1.0,
    },
}
"""`preset: NAME` stands for these settings. Those written beside it win."""


class SAC(OffPolicySettings):
    stored_array = "log_temperature"
    shaping = {*OffPolicySettings.shaping, "critic_norm"}

    momentum: Annotated[Real, Field(ge=0, lt=1)] = 0.5
    critic_norm: Literal["none", "layer", "batch"] = "batch"
    critic: Critic = None
    initial_temperature: Positive = 1.0
    tune_temperature: bool = True
    target_entropy: Annotated[Real, Field(lt=0.69)] = -1.0
    """Per action. No distribution on [-1, 1] has more than ln 2."""

    @model_validator(mode="before")
    @classmethod
    def _with_preset(cls, written: Any) -> Any:
        if not isinstance(written, dict):
            return written
        refuse_unknown(written, [*cls.model_fields, "preset"])
        if "preset" not in written:
            return written
        if (name := str(written["preset"])) not in PRESETS:
            raise InputError(unknown("preset", name, PRESETS), ("preset",))
        return PRESETS[name] | {key: value for key, value in written.items() if key != "preset"}
