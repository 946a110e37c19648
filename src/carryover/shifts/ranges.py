"""A range in place of a shift's value. Each episode draws a value from it."""

import math
from collections.abc import Callable
from typing import Any, Literal

from carryover.errors import InputError
from carryover.inputs.values import Spec

KINDS = ("uniform", "log_uniform", "choice")
MAX_CHOICES = 100


class Range(Spec):
    """Values to draw from. A quantile, from 0 to 1, picks one of them."""

    uniform: tuple[Any, Any] | None = None
    log_uniform: tuple[Any, Any] | None = None
    choice: tuple[Any, ...] | None = None
    each: Literal[True] | None = None
    """Whether each part that a glob matches has a draw of its own."""

    @property
    def ends(self) -> tuple[Any, ...]:
        return self.choice or self.uniform or self.log_uniform or ()

    def snapped(self, quantile: float) -> float:
        """Rounds the quantile of a `choice`, so that it reveals only which value was chosen."""
        count = len(self.choice or ())
        return min(int(quantile * count), count - 1) / (count - 1) if count else quantile

    def at(self, quantile: float) -> Any:
        if self.choice:
            return self.choice[round(quantile * (len(self.choice) - 1))]
        (low, high), is_log = map(_numbers, self.ends), bool(self.log_uniform)
        pairs = zip(low, high, strict=True)
        found = [a * (b / a) ** quantile if is_log else a + quantile * (b - a) for a, b in pairs]
        if isinstance(self.ends[0], tuple):
            return tuple(found)
        return f"x{found[0]!r}" if isinstance(self.ends[0], str) else found[0]

    def span(self, like: Any) -> tuple[float, float] | None:
        """Returns the least and greatest value, or None if the range and `like` differ in form.

        The two forms are plain numbers, and text such as a factor.
        """
        if {isinstance(end, str) for end in (*self.ends, like)} == {isinstance(like, str)}:
            numbers = [number for end in self.ends for number in _numbers(end)]
            return min(numbers), max(numbers)
        return None


def is_range(value: Any) -> bool:
    """Whether `value` is a range, and not the amount for a part that is named like `choice`."""
    if not isinstance(value, dict):
        return isinstance(value, Range)
    return any(isinstance(value.get(kind), list | tuple) for kind in KINDS)


def or_range(parse: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Extends `parse`, which reads one value, so that it also reads a range of such values."""

    def read(value: Any) -> Any:
        if isinstance(value, dict):
            written = {key: item for key, item in value.items() if item not in (None, False)}
            return _checked(written, parse)
        return value if isinstance(value, Range) else parse(value)

    return read


def _checked(written: dict[str, Any], parse: Callable[[Any], Any]) -> Range:
    kinds = [key for key in written if key != "each"]
    if len(kinds) != 1 or kinds[0] not in KINDS or not is_range(written):
        raise InputError(
            "write one value, or a range as {uniform: [low, high]}, {log_uniform: [low, high]} or "
            "{choice: [a, b]}",
            tuple(kinds[:1]),
        )
    kind, values = kinds[0], tuple(map(parse, written[kinds[0]]))
    if len(set(values)) < 2:
        raise ValueError("this range is empty: it needs two different values. Or write one value")
    if len(values) > (MAX_CHOICES if kind == "choice" else 2):
        raise ValueError(f"write [low, high], or a `choice` of at most {MAX_CHOICES} values")
    if kind != "choice":
        if type(values[0]) is not type(values[1]) and any(isinstance(v, str) for v in values):
            raise ValueError("write both ends as numbers, or both as factors such as x0.5")
        low, high = map(_numbers, values)
        if len(low) == 1 and low > high:
            raise ValueError(f"this range is reversed. Write [{values[1]}, {values[0]}]")
        if kind == "log_uniform" and not all(a * b > 0 for a, b in zip(low, high, strict=True)):
            raise ValueError("`log_uniform` cannot reach or cross 0. Use `uniform`")
        if not all(math.isfinite(b - a) for a, b in zip(low, high, strict=True)):
            raise ValueError("this range is too wide")
    return Range.model_validate(written | {kind: values})


def _numbers(value: Any) -> tuple[float, ...]:
    if isinstance(value, tuple):
        return value
    return (float(value[1:] if isinstance(value, str) else value),)
