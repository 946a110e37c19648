"""A log's file as named columns of numbers: CSV, JSON, NPZ, or HDF5 from D4RL or Minari."""

import glob
import json
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.fitting.logs import sheets
from carryover.inputs.spreadsheet import column_name, read_rows

MAX_ROWS = 100_000
"""Of a longer file this many are read, in stretches that are spread over it."""
MAX_TEXT_BYTES = 500_000_000
MAX_NUMBERS = 250_000_000
GROUPS = ("qpos", "qvel", "action")

_STRETCH = 2000
_ALIASES = {"actions": "action", "infos/qpos": "qpos", "infos/qvel": "qvel"}
_ENDINGS = ("terminals", "timeouts", "terminations", "truncations")
_KNOWN = (*GROUPS, *_ALIASES, *_ENDINGS, "episode", "time", "observations")
_HINT = "Name the log's own columns, as in `--column qpos=pos1,pos2 --column action=tau1,tau2`"

Columns = Mapping[Any, Sequence[str]]
"""The log's own names, by group."""


@dataclass(frozen=True)
class Table:
    names: list[str]
    numbers: Callable[[Sequence[tuple[str, str]]], Array]
    """From the group and name of some columns to their values, as (rows, columns)."""
    starts: Array
    """Whether each row begins an episode, or a stretch of a long file."""
    error: Callable[[int, str], InputError]
    """An error that points at a row."""
    length: int
    """The rows in the file."""


def read_table(path: Path, columns: Columns) -> Table:
    if path.is_dir() and (found := sorted(path.glob("**/main_data.hdf5"))):
        raise InputError(f"{path} is a folder. Name its file {found[0]}")
    if not (path.is_file() and (reader := _READERS.get(path.suffix.lower()))):
        return _csv(path, columns)
    wanted = {sheets.log_name(name) for names in columns.values() for name in names}
    try:
        return _of_arrays(path, reader(path, wanted), columns)
    except InputError:
        raise
    except (OSError, ValueError, TypeError, EOFError, MemoryError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read as plain arrays of numbers: {error}") from None


def sampled(length: int) -> Array:
    if length <= MAX_ROWS + 2:  # A sheet may have a row of units, and an empty last line.
        return np.arange(length)
    firsts = np.linspace(0, length - _STRETCH, MAX_ROWS // _STRETCH).astype(int)
    return np.ravel(firsts[:, None] + np.arange(_STRETCH))


def _csv(path: Path, columns: Columns) -> Table:
    required = [
        glob.escape(column_name(columns[group][0])) + "*" if columns.get(group) else f"{group}*"
        for group in ("qpos", "action")
    ]
    try:
        sheet = read_rows(path, required, sample=sampled, max_bytes=MAX_TEXT_BYTES)
    except InputError as error:
        raise InputError(
            f"{error}. {_HINT}" if "a header with" in str(error) else str(error)
        ) from None
    sheet = replace(sheet, header=[sheets.log_name(name) for name in sheet.header])
    # Such as the joints "hip (left)" and "hip (right)", whose brackets hold no unit.
    twins = [sheet.header.count(name) > 1 for name in sheet.header]
    for at in np.flatnonzero(twins):
        if sheet.units[at]:
            sheet.header[at] += column_name(f"_({sheet.units[at]})")
            sheet.units[at] = ""
    if not columns:
        sheets.refuse_misnamed(path, sheet.header)
    is_long = sheet.lines[-1] - sheet.lines[0] > MAX_ROWS + 2
    starts = np.diff(sheet.lines, prepend=-_STRETCH) > (1 if is_long else _STRETCH - 1)
    if (episode := _episode_column(path, sheet.header, columns)) in sheet.header:
        starts |= _changes(sheets.episodes(sheet, episode))
    length = sheet.lines[-1] - sheet.lines[0] + 1 if is_long else len(sheet.rows)
    return Table(sheet.header, partial(sheets.numbers, sheet), starts, sheet.error, length)


def _npz(path: Path, wanted: set[str]) -> dict[str, Any]:
    with zipfile.ZipFile(path) as archive:
        members = {sheets.log_name(each.filename[:-4]): each for each in archive.infolist()}
        if not wanted:
            sheets.refuse_misnamed(path, [_ALIASES.get(name, name) for name in members])
        chosen = {name: member for name, member in members.items() if _is_wanted(name, wanted)}
        if sum(member.file_size for member in chosen.values()) // 8 > MAX_NUMBERS:
            raise InputError(f"{path} is past the limit of {MAX_NUMBERS:,} numbers. Save a part")
        read = partial(np.lib.format.read_array, allow_pickle=False)
        arrays = {name: np.atleast_1d(read(archive.open(each))) for name, each in chosen.items()}
        return dict.fromkeys(members) | arrays


def _json(path: Path, wanted: set[str]) -> dict[str, Any]:
    """A list of rows, alone or in an object; or a row on each line; or an object of columns."""
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_TEXT_BYTES // 10**6} MB")
    text = path.read_text(encoding="utf-8-sig").strip()
    content = json.loads("[" + re.sub(r"}\s*\n\s*{", "},{", text) + "]")
    content = content[0] if len(content) == 1 else content
    if isinstance(content, dict):
        lists = [value for value in content.values() if isinstance(value, list) and value]
        content = max(
            (rows for rows in lists if isinstance(rows[0], dict)), key=len, default=content
        )
    if isinstance(content, dict):
        found = dict(_flat(content))
    else:
        rows = [dict(_flat(dict(row))) for row in content]
        found = {name: [row.get(name) for row in rows] for name in (rows or [{}])[0]}
    return {
        name: np.atleast_1d(np.array(values, dtype=None if name == "episode" else float))
        if _is_wanted(name, wanted)
        else None
        for name, values in found.items()
    }


def _flat(row: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in row.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield sheets.log_name(f"{prefix}{key}"), value


def _hdf5(path: Path, wanted: set[str]) -> dict[str, Any]:
    import h5py

    file = h5py.File(path, "r")
    # Minari has a group for each episode, with one more state than actions.
    names = sorted((n for n in file if n.startswith("episode_")), key=lambda n: (len(n), n))
    groups, found = [file[name] for name in names] or [file], list[str]()
    groups[0].visit(found.append)
    keys = {sheets.log_name(key): key for key in found if isinstance(groups[0][key], h5py.Dataset)}
    chosen = {name: key for name, key in keys.items() if _is_wanted(name, wanted)}
    if not (names and chosen):
        return dict.fromkeys(keys) | {name: file[key] for name, key in chosen.items()}
    lengths = [min(len(group[key]) for key in chosen.values()) for group in groups]
    arrays = {name: _Joined([g[key] for g in groups], lengths) for name, key in chosen.items()}
    return dict.fromkeys(keys) | arrays | {"episode": np.repeat(range(len(lengths)), lengths)}


@dataclass(frozen=True)
class _Joined:
    """The first `lengths` rows of each dataset, as one that is read only where it is sliced."""

    parts: list[Any]
    lengths: list[int]

    def __len__(self) -> int:
        return sum(self.lengths)

    def __getitem__(self, rows: slice) -> Array:
        ends = np.cumsum(self.lengths)
        return np.concatenate(
            [
                part[max(rows.start - end + length, 0) : min(rows.stop - end, 0) + length]
                for part, length, end in zip(self.parts, self.lengths, ends, strict=True)
                if rows.start < end and end - length < rows.stop
            ]
        )


_READERS = {".npz": _npz, ".hdf5": _hdf5, ".h5": _hdf5, ".json": _json, ".jsonl": _json}


def _is_wanted(name: str, wanted: set[str]) -> bool:
    is_named = any(each == name or each.rpartition("_")[0] == name for each in wanted)
    return is_named or name in _KNOWN or name.partition("_")[0] in GROUPS


def _episode_column(path: Path, names: Sequence[str], columns: Columns) -> str:
    name = sheets.log_name(columns.get("episode", ["episode"])[0])
    if "episode" in columns and name not in names:
        raise InputError(f"{path} has no column {name!r}. It has {', '.join(names)}")
    return name


def _changes(labels: Array) -> Array:
    return np.concatenate([[True], labels[1:] != labels[:-1]])


def _of_arrays(path: Path, given: Mapping[str, Any], columns: Columns) -> Table:
    """An array that was not read is None."""
    own = {sheets.log_name(name) for names in columns.values() for name in names}
    arrays = {
        name if name in own else _ALIASES.get(name, name): array
        for name, array in given.items()
        if array is not None
    }
    if "qpos" in columns or any(name.startswith("qpos") for name in arrays):
        arrays = {name: a for name, a in arrays.items() if name != "observations" or name in own}
    lengths = {name: len(array) for name, array in arrays.items()}
    if not ("action" in columns or any(name.startswith("action") for name in arrays)):
        raise InputError(f"{path} has {', '.join(given) or 'nothing'}, and no action. {_HINT}")
    if len(set(lengths.values())) != 1 or not (length := max(lengths.values())):
        raise InputError(f"{path} needs a row for each step in each array. Lengths: {lengths}")
    rows = sampled(length)
    starts = np.diff(rows, prepend=-2) > 1
    stretches = [
        slice(each[0], each[-1] + 1) for each in np.split(rows, np.flatnonzero(starts)[1:])
    ]
    arrays = {name: np.concatenate([a[each] for each in stretches]) for name, a in arrays.items()}
    for name in arrays.keys() & _ENDINGS:
        starts[1:] |= arrays.pop(name).reshape(len(rows))[:-1].astype(bool)
    if (episode := _episode_column(path, list(given), columns)) in arrays:
        starts |= _changes(arrays.pop(episode).reshape(len(rows)))
    found: dict[str, Array] = {}
    for name, array in arrays.items():
        flat = array.astype(float).reshape(len(rows), -1)
        is_group = name in (*GROUPS, "observations") or flat.shape[1] > 1
        found |= {f"{name}_{i}" if is_group else name: each for i, each in enumerate(flat.T)}

    def error(row: int, message: str) -> InputError:
        return InputError(f"{path}: row {rows[row]}: {message}")

    def numbers(chosen: Sequence[tuple[str, str]]) -> Array:
        values = np.column_stack([found[name] for _, name in chosen])
        for row, column in np.argwhere(~np.isfinite(values))[:1]:
            message = f"{chosen[column][1]} is {values[row, column]}. Correct it, or cut the log"
            raise error(row, message)
        return values

    unread = [name for name, array in given.items() if array is None]
    return Table([*found, *unread], numbers, starts, error, length)
