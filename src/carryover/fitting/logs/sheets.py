"""The names, units and dates of a log's columns, and the slips of a log kept as a sheet."""

import re
from collections.abc import Sequence
from datetime import datetime
from difflib import get_close_matches
from itertools import groupby
from pathlib import Path

import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.inputs.spreadsheet import CsvFile, column_name

PERIODS = ("control_dt", "control_period", "sample_period", "dt")
RATES = (
    *("fps", "hz", "rate_hz", "sample_rate", "sampling_rate"),
    *("control_freq", "control_frequency"),
)

_SECOND = r"(?:s|secs?|seconds?)"
_TIME_UNITS = {
    1e-9: rf"(?:n|nano){_SECOND}",
    1e-6: rf"(?:[uµμ]|micro){_SECOND}",
    1e-3: rf"(?:m|milli){_SECOND}",
    1.0: _SECOND,
}
"""From seconds to the spellings of a unit."""
UNIT = "|".join(_TIME_UNITS.values())
_WORD = r"(?:time|stamp|elapsed|clock)"
_KIND = r"(?:_?(?:step|sim|wall|real|ros|utc|unix|epoch|rel|abs|(?:from|since)_start))?"
_ALONE = rf"(?:.*[./])?(?!u?s$)(?:t|{UNIT})"
_CLOCK = re.compile(rf"(?!qpos|qvel|action)(?:.*{_WORD}|{_ALONE}){_KIND}(?:[\W_]*(?:{UNIT})\W*)?")
TIME_OF_DAY = re.compile(r"\d\d:\d\d:\d\d")
_NUMBERED = re.compile(r"(qpos|qvel|action)s?[\W_]*(\d{1,9})\W*")
_LENGTH, _SECONDS = r"m|met(er|re)s?|rad(ian)?s?", r"s|secs?|seconds?"
_UNITS = {
    "qpos": (_LENGTH, "metres or radians"),
    "qvel": (rf"({_LENGTH}|1)( ?/ ?| per )({_SECONDS})", "m/s or rad/s"),
    "time": (UNIT, "seconds"),
}
_MEANT = {name: name for name in ("qvel", "episode", "time")} | {
    **dict.fromkeys(("velocity", "qd", "qdot", "dq"), "qvel"),
    **dict.fromkeys(("ep", "episode_index", "episode_number"), "episode"),
    "timestamp": "time",
}
"""The optional columns, by what a mistaken name is close to."""


def is_clock_name(name: str) -> bool:
    """Whether a column is named like a clock: `t`, `timestamp`, `sim_time` or `elapsed_ms`."""
    return bool(_CLOCK.fullmatch(name))


def seconds_per_unit(title: str) -> float:
    """Returns the seconds in the unit that a title ends with: 0.001 for `time_ms`, 1 for none."""
    endings = {size: rf"(?:^|[\W_]|{_WORD}){unit}\W*$" for size, unit in _TIME_UNITS.items()}
    return next((size for size, end in endings.items() if re.search(end, title.lower())), 1.0)


def seconds_since_first(texts: Sequence[str]) -> Array:
    """Returns ISO 8601 times, or times of day, as seconds since the first. NaN for other text."""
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


def log_name(text: str) -> str:
    """Returns a column's standard name: `qvel0`, `qvel[0]` and `Qvel 00` all give `qvel_0`."""
    found = _NUMBERED.fullmatch(name := column_name(text))
    return f"{found[1]}_{int(found[2])}" if found else name


def refuse_misnamed(path: Path, names: list[str]) -> None:
    """Raises InputError if a column's name looks like a misspelling of an optional column."""
    present = {"qvel" if name.startswith("qvel") else name for name in names}
    present |= {"time" for name in names if is_clock_name(name)}
    absent = {word: meant for word, meant in _MEANT.items() if meant not in present}
    for name in names:
        for word in get_close_matches(name.rstrip("0123456789_[]."), absent, n=1, cutoff=0.75):
            meant = absent[word].replace("qvel", "qvel_0")
            raise InputError(
                f"{path} has a column {name!r} and no {meant}. If it holds that, rename it, "
                "or name it with --column. If not, remove it"
            )


def numbers(sheet: CsvFile, columns: Sequence[tuple[str, str]]) -> Array:
    """Returns the values of `columns`, each a (group, name), as an array (rows, columns)."""
    found = {}
    for group, name in columns:
        if group == "time" and TIME_OF_DAY.search(sheet.texts(name)[0]):
            found[name] = _dates(sheet, name)
        elif unit := _UNITS.get(group):
            sheet.require_unit(name, *unit)
    names = [name for _, name in columns if name not in found]
    found |= dict(zip(names, np.array(sheet.numbers(*names)), strict=True))
    values = np.column_stack([found[name] for _, name in columns])
    motion = values[:, [group != "time" for group, _ in columns]]
    if len(motion) > 2 and (moves := np.ptp(motion[:-1], axis=0) > 0).sum() > 1:
        above, last = motion[:-1, moves], motion[-1, moves]
        margin = 0.01 * above.std(axis=0)
        for word, total in (("sums", above.sum(axis=0)), ("means", above.mean(axis=0))):
            # A robot that has come to rest may lie at its mean.
            if (abs(last - total) <= margin).all() and (abs(last - above[-1]) > margin).any():
                raise sheet.error(-1, f"this row holds the {word} of the rows above. Remove it")
    return values


def _dates(sheet: CsvFile, name: str) -> Array:
    seconds = seconds_since_first(texts := sheet.texts(name))
    for row in np.flatnonzero(np.isnan(seconds))[:1]:
        message = f"{name} is {texts[row]!r:.40}. Give seconds, or write 2025-01-31 14:30:05.025"
        raise sheet.error(row, message)
    return seconds


def episodes(sheet: CsvFile, name: str) -> Array:
    """Returns each row's episode label, and refuses one that seems to be a typing mistake."""
    labels = sheet.texts(name)
    if any(labels) and not all(labels):
        blank = labels.index("")
        raise sheet.error(blank, "episode is empty. Fill it in, or remove the row")
    stretches = [list(rows) for _, rows in groupby(range(len(labels)), labels.__getitem__)]
    # Where a long file's sample skips rows, an episode may go on among them.
    cuts = np.flatnonzero(np.diff(sheet.places) > 1)
    alone = {rows[0] for rows in stretches if len(rows) == 1} - {*cuts, *(cuts + 1)}
    for row in sorted(alone):
        near = labels[max(row - 1, 0) : row + 2]
        counts = [float(label) for label in near if re.fullmatch(r"\d+(\.\d+)?(e\+\d+)?", label)]
        if len(near) > 1 and (len(counts) < len(near) or set(np.diff(counts)) != {1}):
            raise sheet.error(
                row,
                f"the episode {labels[row]!r:.40} has this row alone. Correct the label, or "
                "remove the row",
            )
    return np.array(labels)
