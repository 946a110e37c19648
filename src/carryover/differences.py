"""Where two JSON values differ."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple


class Difference(NamedTuple):
    keys: tuple[str | int, ...]
    old: Any
    new: Any
    """None stands for a value that is absent."""

    @property
    def place(self) -> str:
        return ".".join(map(str, self.keys))

    def __str__(self) -> str:
        was, now = ("absent" if each is None else f"{each!s:.80}" for each in (self.old, self.new))
        return f"{self.place} ({was} then, {now} now)"


def differences(old: Any, new: Any, keys: tuple[str | int, ...] = ()) -> Iterator[Difference]:
    """Yields where two JSON values differ beyond rounding. A list of plain values is one value."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name in sorted(old.keys() | new.keys()):
            yield from differences(old.get(name), new.get(name), (*keys, name))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        pairs = enumerate(zip(old, new, strict=True))
        found = [each for at, pair in pairs for each in differences(pair[0], pair[1], (*keys, at))]
        is_plain = not any(isinstance(item, dict) for item in old)
        yield from [Difference(keys, old, new)] if found and is_plain else found
    elif old != new:
        are_floats = isinstance(old, float) and isinstance(new, float)
        if not (are_floats and math.isclose(old, new, rel_tol=1e-12)):
            yield Difference(keys, old, new)
