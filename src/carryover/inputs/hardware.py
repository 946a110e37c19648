"""What a model's file leaves out about the real robot: its actuators, and how its base is held."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, model_validator

from carryover.errors import InputError
from carryover.inputs.values import NonNegative, Positive, Spec

FOR_ALL = BeforeValidator(lambda value: value if isinstance(value, dict) else {"*": value})
"""One value stands for that value on every part."""


def _listed(value: object) -> object:
    items = value if isinstance(value, list | tuple) else [value]
    return [str(item) if isinstance(item, int) else item for item in items]


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
"""A list of names, or one."""


class Actuators(Spec):
    """Actuators in place of the model's. A motor's action is a torque, and a servo's a position."""

    kind: Literal["motor", "servo"] = "motor"
    joints: Names = ()
    """The driven joints, in the order of the actions."""
    kp: Annotated[dict[str, Positive], FOR_ALL] = {}
    kd: Annotated[dict[str, NonNegative], FOR_ALL] = {}
    torque_limit: Annotated[dict[str, Positive], FOR_ALL] = {}
    speed_limit: Annotated[dict[str, Positive], FOR_ALL] = {}

    @model_validator(mode="after")
    def _gains_suit_kind(self) -> Self:
        if self.kind == "servo" and not self.kp:
            raise InputError("a servo needs `kp`, as in {kind: servo, kp: 20, kd: 1}", ("kind",))
        if self.kind == "motor" and (self.kp or self.kd):
            raise InputError("a motor has no gains. Write `kind: servo`", ("kp", "kd"))
        return self


class Hardware(Spec):
    actuators: Actuators | None = None
    base: Literal["fixed", "free"] | None = None
