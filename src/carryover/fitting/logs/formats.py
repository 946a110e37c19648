"""A log's file as named columns of numbers: CSV, JSON, NPZ, or HDF5 from D4RL or Minari."""

import glob
import json
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.fitting.logs import sheets
from carryover.fitting.logs.sheets import PERIODS, RATES, is_clock_name, seconds_since_first
from carryover.inputs.files import LogFile
from carryover.inputs.spreadsheet import column_name, read_rows

MAX_ROWS = 100_000
"""Of a longer file this many are read, in stretches that are spread over it."""
MAX_TEXT_BYTES = 500_000_000
MAX_NUMBERS = 250_000_000
GROUPS = ("qpos", "qvel", "action")

_STRETCH = 2000
_ALIASES = {"actions": "action", "infos/qpos": "qpos", "infos/qvel": "qvel"}
_ENDINGS = ("terminals", "timeouts", "terminations", "truncations")
_STATED = (*PERIODS, *RATES)
_KNOWN = (*GROUPS, *_ALIASES, *_ENDINGS, *_STATED, "episode", "observations")
_HINT = "Name the log's own columns, as in `--column qpos=pos1,pos2 --column action=tau1,tau2`"

Columns = Mapping[Any, Sequence[str]]
"""The log's own names, by group."""


@dataclass(frozen=True)
class RawTable:
    names: list[str]
    numbers: Callable[[Sequence[tuple[str, str]]], Array]
    """From the group and name of some columns to their values, as (rows, columns)."""
    starts: Array
    """Whether each row begins an episode, or a stretch of a long file."""
    error: Callable[[int, str], InputError]
    """An error that points at a row."""
    places: Array
    """The place of each row in the file. It jumps between the stretches of a long file."""
    units: Mapping[str, str] = field(default_factory=dict)
    """What a sheet gives as each column's unit."""
    env_spec: str | None = None
    """The Gymnasium environment that made a Minari dataset, as JSON."""

    @property
    def length(self) -> int:
        """The rows in the file."""
        return int(self.places[-1] - self.places[0] + 1)


def read_table(path: Path, columns: Columns) -> RawTable:
    if path.is_dir() and (found := sorted(path.glob("**/main_data.hdf5"))):
        raise InputError(f"{path} is a folder. Name its file {found[0]}")
    if not (path.is_file() and (reader := _READERS.get(path.suffix.lower()))):
        return _csv(path, columns)
    wanted = {sheets.log_name(name) for names in columns.values() for name in names}
    try:
        table = _of_arrays(path, reader(path, wanted), columns)
        return replace(table, env_spec=_env_spec(path)) if reader is _hdf5 else table
    except InputError:
        raise
    except (OSError, ValueError, TypeError, EOFError, MemoryError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read as plain arrays of numbers: {error}") from None


def sampled(length: int) -> Array:
    if length <= MAX_ROWS + 2:  # A sheet may have a row of units, and one of totals.
        return np.arange(length)
    firsts = np.linspace(0, length - _STRETCH, MAX_ROWS // _STRETCH).astype(int)
    return np.ravel(firsts[:, None] + np.arange(_STRETCH))


def _csv(path: Path, columns: Columns) -> RawTable:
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
    starts = np.diff(places := np.array(sheet.places), prepend=-2) > 1
    if (episode := _episode_column(path, sheet.header, columns)) in sheet.header:
        starts |= _changes(sheets.episodes(sheet, episode))
    units = dict(zip(sheet.header, sheet.units, strict=False))
    return RawTable(
        sheet.header, partial(sheets.numbers, sheet), starts, sheet.error, places, units
    )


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
    """Reads a JSON log as columns by name. A column that is not `wanted` is None.

    The file has a list of rows (alone or in an object), a row per line, or an object of columns.
    """
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_TEXT_BYTES // 10**6} MB")
    text = path.read_text(encoding="utf-8-sig").strip()
    content = json.loads("[" + re.sub(r"}\s*\n\s*{", "},{", text) + "]")
    content = content[0] if len(content) == 1 else content
    stated = {}
    if isinstance(content, dict):
        stated = {name: value for name, value in _flat(content) if name in _STATED}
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
        name: np.atleast_1d(values) if _is_wanted(name, wanted) else None
        for name, values in (stated | found).items()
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
    single = {name: groups[0][key][()] for name, key in chosen.items() if not groups[0][key].ndim}
    chosen = {name: key for name, key in chosen.items() if name not in single}
    single |= {name: value for name, value in file.attrs.items() if name in _STATED}
    others = dict.fromkeys(keys) | {name: np.atleast_1d(value) for name, value in single.items()}
    if not (names and chosen):
        return others | {name: file[key] for name, key in chosen.items()}
    lengths = [min(len(group[key]) for key in chosen.values()) for group in groups]
    arrays = {name: _Joined([g[key] for g in groups], lengths) for name, key in chosen.items()}
    return others | arrays | {"episode": np.repeat(range(len(lengths)), lengths)}


def _env_spec(path: Path) -> str | None:
    """Returns a Minari dataset's environment as JSON, from metadata.json or an attribute."""
    import h5py

    with h5py.File(path, "r") as file:
        found = dict(file.attrs)
    if metadata := LogFile.metadata_of(path):
        try:
            found |= json.loads(metadata.read_text(encoding="utf-8-sig"))
        except (ValueError, TypeError) as error:
            raise InputError(f"{metadata} is not a JSON object ({error}). Correct it") from None
    return json.dumps(spec) if isinstance(spec := found.get("env_spec"), dict) else spec


@dataclass(frozen=True)
class _Joined:
    """Concatenates the first `lengths` rows of each dataset. Only a requested slice is read."""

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
    return is_named or name in _KNOWN or is_clock_name(name) or name.partition("_")[0] in GROUPS


def _episode_column(path: Path, names: Sequence[str], columns: Columns) -> str:
    name = sheets.log_name(columns.get("episode", ["episode"])[0])
    if "episode" in columns and name not in names:
        raise InputError(f"{path} has no column {name!r}. It has {', '.join(names)}")
    return name


def _changes(labels: Array) -> Array:
    return np.concatenate([[True], labels[1:] != labels[:-1]])


def _of_arrays(path: Path, given: Mapping[str, Any], columns: Columns) -> RawTable:
    """Returns a table of the named arrays in `given`, where an array that was not read is None."""
    named = {sheets.log_name(name) for names in columns.values() for name in names}
    arrays = {
        name if name in named else _ALIASES.get(name, name): array
        for name, array in given.items()
        if array is not None
    }
    if "qpos" in columns or any(name.startswith("qpos") for name in arrays):
        arrays = {name: a for name, a in arrays.items() if name != "observations" or name in named}
    once = {name: a[0] for name, a in arrays.items() if name in _STATED and len(a) == 1}
    # A time that is not one for each row is of something else, such as a camera or the log's start.
    clocks = [name for name in arrays if is_clock_name(name) and name not in {*named, "time"}]
    counts = {len(array) for name, array in arrays.items() if name not in {*clocks, *once}}
    unused = {
        *once,
        *(name for name in clocks if "time" in arrays or len(arrays[name]) not in counts),
    }
    arrays = {name: array for name, array in arrays.items() if name not in unused}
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
        starts[1:] |= arrays.pop(name).reshape(len(rows))[:-1].astype(float) != 0
    if (episode := _episode_column(path, list(given), columns)) in arrays:
        starts |= _changes(arrays.pop(episode).reshape(len(rows)))
    found = {name: np.full(len(rows), float(value)) for name, value in once.items()}
    for name, array in arrays.items():
        if array.dtype.kind == "M" or (array.dtype.kind == "U" and ":" in str(array[0])):
            found[name] = seconds_since_first(array.astype(str).tolist())
            continue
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
    return RawTable([*found, *unread], numbers, starts, error, rows)
