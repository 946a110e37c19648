"""A log's file as named columns of numbers: CSV, NPZ, or HDF5 from D4RL or Minari."""

import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.fitting.logs import sheets
from carryover.inputs.spreadsheet import MAX_BYTES

MAX_ROWS = 100_000
MAX_NUMBERS = MAX_BYTES // 4
GROUPS = ("qpos", "qvel", "action")

_ALIASES = {"actions": "action", "infos/qpos": "qpos", "infos/qvel": "qvel"}
_ENDINGS = ("terminals", "timeouts", "terminations", "truncations")
_KNOWN = (*GROUPS, *_ALIASES, *_ENDINGS, "episode", "time", "observations")


@dataclass(frozen=True)
class Table:
    names: list[str]
    numbers: Callable[[list[str]], Array]
    """The named columns, as (rows, columns)."""
    episodes: Array
    """A label for each row."""
    error: Callable[[int, str], InputError]
    """An error that points at a row."""


def read_table(path: Path) -> Table:
    if path.is_dir() and (found := sorted(path.glob("**/main_data.hdf5"))):
        raise InputError(f"{path} is a folder. Name its file {found[0]}")
    reader = {".npz": _npz, ".hdf5": _hdf5, ".h5": _hdf5}.get(path.suffix.lower())
    if not (reader and path.is_file()):
        return _csv(path)
    try:
        return _of_arrays(path, reader(path))
    except InputError:
        raise
    except (OSError, ValueError, TypeError, EOFError, MemoryError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read as plain arrays of numbers: {error}") from None


def _csv(path: Path) -> Table:
    sheet = sheets.read_sheet(path, MAX_ROWS)
    sheets.refuse_misnamed(path, sheet.header)
    return Table(sheet.header, partial(sheets.numbers, sheet), sheets.episodes(sheet), sheet.error)


def _npz(path: Path) -> dict[str, Array]:
    with zipfile.ZipFile(path) as archive:
        members = {sheets.log_name(each.filename[:-4]): each for each in archive.infolist()}
        sheets.refuse_misnamed(path, [_ALIASES.get(name, name) for name in members])
        wanted = {name: member for name, member in members.items() if _is_wanted(name)}
        _refuse_large(path, 0, sum(member.file_size for member in wanted.values()) // 8)
        read = np.lib.format.read_array
        return {name: read(archive.open(each), allow_pickle=False) for name, each in wanted.items()}


def _hdf5(path: Path) -> dict[str, Array]:
    import h5py

    with h5py.File(path, "r") as file:
        # Minari has a group for each episode, with one more state than actions.
        names = [name for name in file if name.startswith("episode_")]
        groups = [file[name] for name in sorted(names, key=lambda name: (len(name), name))]
        parts: list[dict[str, Any]] = [
            {name: group[name] for name in _KNOWN if isinstance(group.get(name), h5py.Dataset)}
            for group in groups or [file]
        ]
        rows = [len(part.get("actions", part.get("action", ()))) for part in parts]
        _refuse_large(path, sum(rows), sum(each.size for part in parts for each in part.values()))
        arrays = {
            name: np.concatenate([part[name][:n] for part, n in zip(parts, rows, strict=True)])
            for name in parts[0]
            if all(name in part for part in parts)
        }
    return arrays | ({"episode": np.repeat(np.arange(len(rows)), rows)} if groups else {})


def _is_wanted(name: str) -> bool:
    return name in _KNOWN or name.partition("_")[0] in GROUPS


def _refuse_large(path: Path, rows: int, numbers: int) -> None:
    if rows > MAX_ROWS or numbers > MAX_NUMBERS:
        raise InputError(
            f"{path} is past the limit of {MAX_ROWS:,} rows and {MAX_NUMBERS:,} numbers. Save a "
            "part of it: a fit needs only a few thousand rows"
        )


def _of_arrays(path: Path, given: Mapping[str, Array]) -> Table:
    arrays = {_ALIASES.get(name, name): np.atleast_1d(array) for name, array in given.items()}
    if any(name.startswith("qpos") for name in arrays):
        arrays.pop("observations", None)
    lengths = {name: len(array) for name, array in arrays.items()}
    if len(set(lengths.values())) != 1 or not any(name.startswith("action") for name in arrays):
        raise InputError(
            f"{path} needs the arrays qpos and action, with a row for each step. Its arrays' "
            f"lengths are {lengths}"
        )
    rows = max(lengths.values())
    _refuse_large(path, rows, 0)
    ends = np.any([arrays.pop(name, np.zeros(rows)).reshape(rows) for name in _ENDINGS], axis=0)
    episodes = arrays.pop("episode", np.cumsum(ends) - ends).reshape(rows)
    columns: dict[str, Array] = {}
    for name, array in arrays.items():
        flat, is_group = array.astype(float).reshape(rows, -1), name in (*GROUPS, "observations")
        columns |= {f"{name}_{i}" if is_group else name: each for i, each in enumerate(flat.T)}

    def error(row: int, message: str) -> InputError:
        return InputError(f"{path}: row {row}: {message}")

    def numbers(names: list[str]) -> Array:
        values = np.column_stack([columns[name] for name in names])
        for row, column in np.argwhere(~np.isfinite(values))[:1]:
            raise error(
                row, f"{names[column]} is {values[row, column]}. Correct it, or cut the log"
            )
        return values

    return Table(list(columns), numbers, episodes, error)
