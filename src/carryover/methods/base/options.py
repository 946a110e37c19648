"""A method's own settings, typed."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationInfo, field_validator

from carryover.inputs.values import Spec, parse_count, parse_real


class Options(Spec):
    """The base class of a method's hyperparameters. It is a pydantic model.

    Define a subclass named `Options` inside your method. Declare each option as
    `name: type = default`, and use pydantic's `Field` for limits. carryover refuses a study that
    sets an unknown option. A study may write a whole number as `500k`.

    If your method trains on random robots, an option can hold their ranges. Declare that option
    with the type `carryover.Shift`. The study must then give at least one range, such as
    `{total_mass: {uniform: [x0.5, x2]}}`.

    Suppose that your method calls `load_source` only if its option `warm` is True. A fixed
    `starts_from_source = True` in your method would then be wrong. Instead, give your `Options` a
    property `starts_from_source` that returns `self.warm`.

    Your `Options` may define any of the properties below. carryover checks them before training.

    Attributes:
        starts_from_source: True if the method calls `load_source` or reads `source_weights`.
        samples_source: True if the method calls `sample_source_policy`.
        needs_logs: True if the task must have `logs`.
        needs_replay: True if the learner must have a replay buffer.
    """

    @field_validator("*", mode="before")
    @classmethod
    def _as_in_a_study(cls, value: Any, info: ValidationInfo) -> Any:
        kind = cls.model_fields[str(info.field_name)].annotation
        if value is not None and kind in (int, int | None):
            return parse_count(value)
        return parse_real(value) if kind in (float, float | None) else value


def checked_options(method: type, written: Mapping[str, Any]) -> Options | None:
    """Returns `written` as the method's `Options`, validated, or None if it defines none."""
    kind = getattr(method, "Options", None)
    if isinstance(kind, type) and issubclass(kind, Options):
        return kind.model_validate(dict(written))
    return None
