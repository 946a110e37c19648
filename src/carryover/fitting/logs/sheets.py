"""A log's columns under the names that people give them, and the slips of a log kept as a sheet."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import groupby
from pathlib import Path

import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.inputs.spreadsheet import CsvFile, column_name

_NUMBERED = re.compile(r"(qpos|qvel|action)s?[\W_]*(\d{1,9})\W*")
_LENGTH, _SECONDS = r"m|met(er|re)s?|rad(ian)?s?", r"s|secs?|seconds?"
_UNITS = {
    "qpos": (_LENGTH, "metres or radians"),
    "qvel": (rf"({_LENGTH}|1)( ?/ ?| per )({_SECONDS})", "m/s or rad/s"),
    "time": (_SECONDS, "seconds"),
}
_MEANT = {name: name for name in ("qvel", "episode", "time")} | {
    **dict.fromkeys(("velocity", "qd", "qdot", "dq"), "qvel"),
    **dict.fromkeys(("ep", "episode_index", "episode_number"), "episode"),
}
"""The optional columns, by what a mistaken name is close to."""


def log_name(text: str) -> str:
    """`qvel0`, `qvel[0]` and `Qvel 00` are all `qvel_0`."""
    found = _NUMBERED.fullmatch(name := column_name(text))
    return f"{found[1]}_{int(found[2])}" if found else name


def refuse_misnamed(path: Path, names: list[str]) -> None:
    """An optional column under a slightly wrong name would be passed over in silence."""
    present = {"qvel" if name.startswith("qvel") else name for name in names}
    absent = {word: meant for word, meant in _MEANT.items() if meant not in present}
    for name in names:
        for word in get_close_matches(name.rstrip("0123456789_[]."), absent, n=1, cutoff=0.75):
            meant = absent[word].replace("qvel", "qvel_0")
            raise InputError(
                f"{path} has a column {name!r} and no {meant}. If it holds that, rename it, "
                "or name it with --column. If not, remove it"
            )


def numbers(sheet: CsvFile, columns: Sequence[tuple[str, str]]) -> Array:
    """Each (group, name) of `columns`, as (rows, columns)."""
    names = [name for _, name in columns]
    for group, name in columns:
        if unit := _UNITS.get(group):
            sheet.require_unit(name, *unit)
    values = np.array(sheet.numbers(*names)).T
    motion = values[:, [group != "time" for group, _ in columns]]
    if len(motion) > 2 and (moves := np.ptp(motion[:-1], axis=0) > 0).sum() > 1:
        above, last = motion[:-1, moves], motion[-1, moves]
        margin = 0.01 * above.std(axis=0)
        for word, total in (("sums", above.sum(axis=0)), ("means", above.mean(axis=0))):
            # A robot that has come to rest may lie at its mean.
            if (abs(last - total) <= margin).all() and (abs(last - above[-1]) > margin).any():
                raise sheet.error(-1, f"this row holds the {word} of the rows above. Remove it")
    return values


def episodes(sheet: CsvFile, name: str) -> Array:
    """A label for each row. One that a single row has is a slip, unless it is next in number."""
    labels = sheet.texts(name)
    if any(labels) and not all(labels):
        blank = labels.index("")
        raise sheet.error(blank, "episode is empty. Fill it in, or remove the row")
    stretches = [list(rows) for _, rows in groupby(range(len(labels)), labels.__getitem__)]
    for row in (rows[0] for rows in stretches if len(rows) == 1):
        near = labels[max(row - 1, 0) : row + 2]
        counts = [float(label) for label in near if re.fullmatch(r"\d+(\.\d+)?(e\+\d+)?", label)]
        if len(near) > 1 and (len(counts) < len(near) or set(np.diff(counts)) != {1}):
            raise sheet.error(
                row,
                f"the episode {labels[row]!r:.40} has this row alone. Correct the label, or "
                "remove the row",
            )
    return np.array(labels)
