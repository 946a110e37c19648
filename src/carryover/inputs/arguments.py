"""A task's `kwargs`: arguments for `gymnasium.make`, kept as plain JSON."""

import math
from typing import Any

from carryover.errors import InputError

MAX_EPISODE_STEPS = 100_000

Arguments = dict[str, Any]

# JSON has no infinity, and ranges such as `healthy_z_range` need one.
_INFINITIES = {".inf": math.inf, "-.inf": -math.inf}
_RESERVED = {
    "xml_file": "put `xml_file` beside `kwargs`, so that a change to the file retrains its runs",
    "id": "name the environment with `robot`",
    "render_mode": "training draws nothing. Remove it, and use `carryover render` for a video",
    "disable_env_checker": "carryover sets this itself. Remove it",
}


def read_arguments(written: Any) -> Arguments:
    if not isinstance(written, dict):
        message = f"must be keys and values, such as {{g: 1.6}}, not {written!r:.60}"
        raise InputError(message, ("kwargs",))
    for name in written.keys() & _RESERVED.keys():
        raise InputError(_RESERVED[name], ("kwargs", name))
    steps = written.get("max_episode_steps", 1)
    if type(steps) is not int or not 1 <= steps <= MAX_EPISODE_STEPS:
        message = f"must be a whole number from 1 to {MAX_EPISODE_STEPS}, not {steps!r:.60}"
        raise InputError(message, ("kwargs", "max_episode_steps"))
    return dict(_stored(written, ("kwargs",)))


def without_reserved(arguments: Arguments) -> Arguments:
    return {name: value for name, value in arguments.items() if name not in _RESERVED}


def as_given(value: Any) -> Any:
    """Returns stored arguments as an environment takes them, with their infinities restored."""
    if type(value) is dict:
        return {name: as_given(item) for name, item in value.items()}
    if type(value) is list:
        return [as_given(item) for item in value]
    return _INFINITIES.get(value, value) if isinstance(value, str) else value


def _stored(value: Any, keys: tuple[str, ...]) -> Any:
    if isinstance(value, dict):
        return {name: _stored(value[name], (*keys, name)) for name in sorted(value)}
    if isinstance(value, list | tuple):
        return [_stored(item, keys) for item in value]
    if value is None or (isinstance(value, float) and math.isnan(value)):
        raise InputError("the value is missing or NaN. Give one, or remove the key", keys)
    return next((text for text, infinity in _INFINITIES.items() if value == infinity), value)
