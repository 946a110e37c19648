"""`{sweep: [a, b]}` in place of a value: one labelled entry for each combination of values.

`{tune: [a, b]}` is expanded in the same way. See candidates.py for what follows.
"""

import math
import re
from collections.abc import Iterator
from functools import reduce
from itertools import product
from operator import getitem
from typing import Any

from carryover.errors import InputError
from carryover.inputs.values import parse_count
from carryover.study.document import Section, merged

MAX_LABEL = 200

Keys = tuple[str, ...]


def combinations(entry: Section) -> int:
    return math.prod(len(values) for _, values in _sweeps(entry, ()))


def tuned_keys(entry: Section) -> list[Keys]:
    """Returns the path of keys to each `tune` in the entry."""
    return [keys for keys, _ in _sweeps(entry, ()) if _is_tune(reduce(getitem, keys, entry))]


def is_tuned(entry: Section, is_method: bool) -> bool:
    """Whether the entry has a `tune`. Refuses one where no winner could be chosen fairly."""
    sweeps, tuned = list(_sweeps(entry, ())), tuned_keys(entry)
    if tuned and not is_method:
        message = "`tune` is for a setting of one method under `transfer.methods`. Use `sweep` here"
        raise InputError(message, tuned[0])
    if tuned and len(tuned) < len(sweeps):
        message = (
            "a method cannot have both `sweep` and `tune`. Give each swept value its own label"
        )
        raise InputError(message, tuned[0])
    for keys in {("kind",), ("target_steps",)}.intersection(tuned):
        raise InputError("this cannot be tuned. Write one method for each value", keys)
    return bool(tuned)


def _is_tune(value: Any) -> bool:
    return isinstance(value, dict) and list(value) == ["tune"] and isinstance(value["tune"], list)


def size(value: Any) -> int:
    """About how many characters the largest combination has."""
    if not isinstance(value, dict):
        return len(str(value))
    if "sweep" in value:
        return max(map(size, value["sweep"]))
    return sum(len(key) + size(item) for key, item in value.items())


def expand(label: str, entry: Section) -> Iterator[tuple[str, Section, dict[str, Any]]]:
    """Each combination's label, entry and swept values, as in `atl@beta_rate=0.5`."""
    sweeps = dict(_sweeps(entry, ()))
    for values in product(*sweeps.values()):
        filled, named = entry, {}
        for keys, value in zip(sweeps, values, strict=True):
            named[".".join(keys)] = _canonical(value)
            for key in reversed(keys):
                value = {key: value}
            filled = merged(filled, value)
        parts = (f"@{_text(name.removeprefix('shift.'))}={_text(v)}" for name, v in named.items())
        full = label + "".join(parts)
        if len(full) > MAX_LABEL:
            raise InputError(f"these sweeps make labels of over {MAX_LABEL} characters. Split them")
        yield full, filled, named


def _sweeps(value: Any, keys: Keys) -> Iterator[tuple[Keys, list[Any]]]:
    if not isinstance(value, dict):
        return
    word = "tune" if keys and _is_tune(value) else "sweep"
    if word not in value:
        for key in sorted(value):
            yield from _sweeps(value[key], (*keys, key))
        return
    values = value[word]
    if not keys or len(value) > 1 or not isinstance(values, list) or not values:
        raise InputError(f"write a sweep as `setting: {{{word}: [a, b, c]}}`", (*keys, word))
    if any(item is None or isinstance(item, dict) for item in values):
        raise InputError("a sweep lists values, not mappings or blanks. Sweep each setting", keys)
    if len({_text(_canonical(item)) for item in values}) < len(values):
        raise InputError("this sweep lists a value twice. Keep one", keys)
    yield keys, values


def _canonical(value: Any) -> Any:
    """One spelling for each value, so that `500k` and `5e5` give one label."""
    if isinstance(value, list):
        return [_canonical(item) for item in value]
    if isinstance(value, str) and re.fullmatch(r"[xX×] ?[\d.]+", value):
        return "x" + re.sub(r"(\.\d*[1-9])0+$|\.0*$", r"\1", value[1:].strip())
    try:
        return parse_count(value)
    except ValueError:
        return value


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "x".join(map(_text, value))
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return re.sub(r"[^A-Za-z0-9_.+-]", "_", text)
