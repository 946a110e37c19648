"""The names, units and dates by which a log gives its clock or its rate."""

import re
from collections.abc import Sequence
from datetime import datetime

import numpy as np

from carryover.arrays import Array

PERIODS = ("control_dt", "control_period", "sample_period", "dt")
RATES = (
    "fps",
    "hz",
    "rate_hz",
    "sample_rate",
    "sampling_rate",
    "control_freq",
    "control_frequency",
)

_SECOND = r"(?:s|secs?|seconds?)"
_UNITS = {
    1e-9: rf"(?:n|nano){_SECOND}",
    1e-6: rf"(?:[uµμ]|micro){_SECOND}",
    1e-3: rf"(?:m|milli){_SECOND}",
    1.0: _SECOND,
}
"""From seconds to the spellings of a unit."""
UNIT = "|".join(_UNITS.values())
_WORD = r"(?:time|stamp|elapsed|clock)"
_KIND = r"(?:_?(?:step|sim|wall|real|ros|utc|unix|epoch|rel|abs|(?:from|since)_start))?"
_ALONE = rf"(?:.*[./])?(?!u?s$)(?:t|{UNIT})"
_CLOCK = re.compile(rf"(?!qpos|qvel|action)(?:.*{_WORD}|{_ALONE}){_KIND}(?:[\W_]*(?:{UNIT})\W*)?")
TIME_OF_DAY = re.compile(r"\d\d:\d\d:\d\d")


def is_clock_name(name: str) -> bool:
    """Such as `t`, `timestamp`, `sim_time`, `header.stamp`, `elapsed_ms` or `millis`."""
    return bool(_CLOCK.fullmatch(name))


def seconds_per_unit(title: str) -> float:
    """By the unit that a column's title ends with, as in `time_ms`. With none it is 1."""
    endings = {size: rf"(?:^|[\W_]|{_WORD}){unit}\W*$" for size, unit in _UNITS.items()}
    return next((size for size, end in endings.items() if re.search(end, title.lower())), 1.0)


def seconds_since_first(texts: Sequence[str]) -> Array:
    """From ISO 8601 dates with times, or from times of day. NaN for a text that is neither."""
    seconds, first = np.full(len(texts), np.nan), None
    for row, text in enumerate(texts):
        try:
            moment = datetime.fromisoformat(
                f"2000-01-01T{text}" if TIME_OF_DAY.match(text) else text
            )
            first = first or moment
            seconds[row] = (moment - first).total_seconds()
        except (ValueError, TypeError):
            continue
    return seconds
