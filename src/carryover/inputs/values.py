"""The kinds of value that a study file holds."""

import re
from collections.abc import Collection, Iterable
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from carryover.errors import InputError, unknown

MAX_STEPS = 1_000_000_000
MAX_LABEL = 48

_COUNT = re.compile(r"([-+]?\d[\d_]{0,30}(?:\.\d{0,30})?(?:[eE][-+]?\d{1,2})?) ?([kKmM]?)")
_UNITS = {"": 1, "k": 1_000, "m": 1_000_000}
_LABEL = re.compile(r"[A-Za-z0-9]([A-Za-z0-9_.+-]*[A-Za-z0-9_+-])?")


class Spec(BaseModel):
    """Settings that cannot change, and that refuse unknown keys, NaN and infinity."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, value: Any) -> Any:
        if isinstance(value, dict):
            refuse_unknown(value, cls.model_fields)
        return value


def refuse_unknown(keys: Iterable[str], valid: Collection[str]) -> None:
    for key in keys:
        if key not in valid:
            raise InputError(unknown("key", key, valid), (key,))


def parse_count(value: Any) -> int:
    match = _COUNT.fullmatch(str(value).strip())
    if match:
        number = Decimal(match[1].replace("_", "")) * _UNITS[match[2].lower()]
        if number == int(number):
            return int(number)
    raise ValueError(f"{value!r} is not a whole number. Write it like 500000, 500k, 5e5 or 0.5M")


def parse_real(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"{str(value).lower()} is not a number")
    if isinstance(value, str) and "," in value:
        raise ValueError(f"{value!r} has a comma. Write decimals with a point, like 0.5")
    return value


Count = Annotated[int, BeforeValidator(parse_count)]
Steps = Annotated[Count, Field(ge=1, le=MAX_STEPS)]
Real = Annotated[float, BeforeValidator(parse_real)]
Positive = Annotated[Real, Field(gt=0)]
NonNegative = Annotated[Real, Field(ge=0)]
Fraction = Annotated[Real, Field(ge=0, le=1)]


def is_label(text: str) -> bool:
    """Whether `text` is safe as a folder name, a table cell and a legend entry."""
    return len(text) <= MAX_LABEL and bool(_LABEL.fullmatch(text))
