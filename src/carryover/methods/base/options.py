"""A method's own settings, typed."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationInfo, field_validator

from carryover.inputs.values import Spec, parse_count, parse_real


class Options(Spec):
    """The base class of a method's settings. Define a subclass `Options` inside the method.

    Declare each setting as `name: type = default`, with pydantic's `Field` for any limits.
    Unknown names are refused, and a study may write a whole number like 500k.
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
