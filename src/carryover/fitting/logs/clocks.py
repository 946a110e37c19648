"""When a log's rows were taken, and resampling them to be one period apart."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import gymnasium
import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.fitting.logs.formats import Columns, RawTable
from carryover.fitting.logs.log import Log, ages_of
from carryover.fitting.logs.sheets import PERIODS, RATES, is_clock_name, log_name, seconds_per_unit
from carryover.fitting.tangent import difference, moved

_UNIX_SECONDS = (1e9, 4e9)
"""The years 2001 to 2096."""
LONGEST_PERIOD = 0.5
_LONGEST_GAP_ROWS, _LONGEST_GAP_SECONDS = 2.5, 0.03
"""A gap beyond both begins another episode. A shorter one is filled in."""
_STEADY = 0.02
_SAME_RATE = 1e-3


def possible_clocks(table: RawTable, columns: Columns) -> list[str]:
    """Returns the columns that may hold the time: `time`, or else unused ones named like it."""
    if "time" in table.names:
        return ["time"]
    used = {log_name(name) for names in columns.values() for name in names}
    return [name for name in table.names if is_clock_name(name) and name not in used]


def clock_of(
    path: Path, table: RawTable, found: Mapping[str, Array], is_named: bool
) -> Array | None:
    """The time of each row in seconds, from the columns `found`, if any of them is a clock.

    A column that the user has named is the clock, whatever it holds.
    """
    clocks, periods = {}, {}
    for name, values in found.items():
        times = _in_seconds(values, f"{name} {table.units.get(name, '')}".strip())
        if is_named or name == "time":
            return times
        gaps = np.diff(times)[~table.starts[1:]]
        # A duration, such as `solve_time`, is constant or falls as often as it rises.
        if (gaps > 0).sum() <= 3 * (gaps < 0).sum():
            continue
        is_count = (gaps[gaps > 0] == 1).all()
        if is_count and "step" in name:
            continue
        if is_count and name == "t":
            sys.stderr.write(
                f"warning: {path}: the column t rises by 1, so it is taken to count the rows. "
                "If it is a clock in milliseconds, rename it `time_ms`.\n"
            )
            continue
        clocks[name], periods[name] = times, float(np.median(gaps[gaps > 0]))
    if periods and max(periods.values()) > 1.02 * min(periods.values()):
        listed = ", ".join(f"by {period:.4g} in {name}" for name, period in periods.items())
        raise InputError(
            f"{path} has clocks that disagree: from row to row, the seconds rise {listed}. "
            f"Name the robot's, as in `--column time={min(periods, key=periods.__getitem__)}`"
        )
    return next(iter(clocks.values()), None)


def _in_seconds(values: Array, title: str) -> Array:
    """Returns a clock column in seconds. Its unit comes from its title, or a Unix time's size."""
    unit = seconds_per_unit(title)
    for size in (1e-3, 1e-6, 1e-9):
        if unit == 1 and _UNIX_SECONDS[0] < np.median(values) * size < _UNIX_SECONDS[1]:
            unit = size
    return values if unit == 1 else (values - values[0]) * unit


def stated_period(
    path: Path, table: RawTable, model: mujoco.MjModel, control_period: float | None
) -> float | None:
    """The seconds between rows, if the file states them or its rate, or how Gymnasium made it."""
    for name in (name for name in (*RATES, *PERIODS) if name in table.names):
        value = float(np.median(table.numbers([("rate", name)])))
        unit = seconds_per_unit(table.units.get(name, ""))
        period = value * unit if name in PERIODS or not value else 1 / value
        if not 0 < period <= LONGEST_PERIOD:
            raise InputError(
                f"{path}: by its {name} of {value:g}, rows are {period:.4g} s apart. Give it in "
                "seconds or hertz, or add a column `time`"
            )
        is_physics_step = name == "dt" and np.isclose(period, model.opt.timestep)
        if is_physics_step and not np.isclose(period, control_period or period):
            raise InputError(
                f"{path}: its dt of {value:g} may be the model's timestep, or the time between "
                "rows. Give the second as `control_dt`, or add a column `time`"
            )
        return period
    try:
        return _period_of_environment(table.env_spec, model) if table.env_spec else None
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise InputError(
            f"{path}: the dataset's env_spec cannot be read ({error!r}). Correct or remove it"
        ) from None


def _period_of_environment(env_spec: str, model: mujoco.MjModel) -> float | None:
    """Returns the control period of a dataset's environment. It builds only Gymnasium's own."""
    spec = json.loads(env_spec)
    kwargs = spec.get("kwargs") or {}
    skip, timestep = kwargs.get("frame_skip"), float(model.opt.timestep)
    known = gymnasium.registry.get(f"{spec['id'].rpartition('-v')[0]}-v5")
    if known and str(known.entry_point).startswith("gymnasium.envs.mujoco."):
        with gymnasium.make(known) as env:
            skip = skip or env.get_wrapper_attr("frame_skip")
            if "xml_file" not in kwargs:
                timestep = float(env.get_wrapper_attr("model").opt.timestep)
    if skip is not None and not 0 < skip * timestep <= LONGEST_PERIOD:
        raise ValueError(f"frame_skip is {skip}")
    return None if skip is None else float(skip * timestep)


class Timed(NamedTuple):
    """A log whose rows were read at `times`. `period` is the usual time between two."""

    log: Log
    times: Array
    period: float


def timed(table: RawTable, log: Log, times: Array) -> Timed:
    """Returns the log with its `times` and its period.

    A step back in time or a long gap starts a new episode. A row that repeats a time is dropped.
    """
    gaps, starts = np.diff(times, prepend=np.inf), log.ages == 0
    ahead = gaps[~starts & (gaps > 0)]
    if len(ahead) < 0.8 * (~starts & (gaps >= 0)).sum() or not len(ahead):
        message = "the time often stands still. Log it with more digits, or give --period"
        raise table.error(int(np.argmax(gaps == 0)), f"{message} and leave it out")
    if (usual := float(np.median(ahead))) > LONGEST_PERIOD:
        raise table.error(
            1,
            f"rows are {usual:.4g} s apart. Give the time in seconds, or end its column's name "
            "with its unit, as in `time_ms`, `time_us` or `time_ns`",
        )
    starts |= (gaps < 0) | (gaps > max(_LONGEST_GAP_ROWS * usual, _LONGEST_GAP_SECONDS))
    kept = np.flatnonzero(starts | (gaps > 0))
    inside = gaps[~starts & (gaps > 0)]
    counts = np.maximum(np.round(inside / usual), 1)
    period = inside.sum() / counts.sum()
    if is_steady := abs(inside / period - counts).max() < _STEADY:
        times = np.cumsum(np.where(starts, 1, np.round(gaps / period))) * period
    rows = Log(log.states[kept], log.actions[kept], ages_of(starts[kept]), log.has_velocities)
    rows = rows._replace(partial=~log.is_whole[kept], unread=log.unread)
    return Timed(rows, times[kept], float(period) if is_steady else nominal(usual, 0.025))


def nominal(period: float, tolerance: float = 0.01) -> float:
    """Returns a round period, or that of a round rate, within `tolerance`; or else `period`."""
    guesses = (
        guess
        for digits in (1, 2)
        for guess in (float(f"{period:.{digits}g}"), 1 / float(f"{1 / period:.{digits}g}"))
    )
    return next((guess for guess in guesses if abs(guess / period - 1) < tolerance), period)


def resampled(model: mujoco.MjModel, rows: Timed, period: float) -> Log:
    """Returns the log resampled at `period`.

    States are interpolated. Each new action is the time average of the logged ones in its step.
    """
    log, times = rows.log, rows.times
    if abs(rows.period / period - 1) < _SAME_RATE:
        times = times * (period / rows.period)
    firsts = np.flatnonzero(log.ages == 0)
    places, actions = [], []
    for first, end in zip(firsts, [*firsts[1:], len(times)], strict=True):
        clock, sent = ((times[first:end] - times[first]) / period).round(6), log.actions[first:end]
        grid = np.arange(int(clock[-1]) + 2)
        places.append(np.interp(grid[:-1], clock, np.arange(first, end)))
        if np.array_equal(clock, grid[:-1]):
            actions.append(sent)
            continue
        edges = np.append(clock, grid[-1])
        impulses = np.vstack([0 * sent[0], (sent * np.diff(edges)[:, None]).cumsum(axis=0)])
        actions.append(np.diff([np.interp(grid, edges, each) for each in impulses.T]).T)
    at = np.concatenate(places)
    before, after, part = np.floor(at).astype(int), np.ceil(at).astype(int), at % 1
    states, between = log.states[before], part > 0
    ends = log.states[after[between]], states[between]
    states[between] = moved(model, ends[1], part[between, None] * difference(model, *ends))
    partial = times[after] - times[before] > 1.5 * max(period, rows.period)
    partial |= ~(log.is_whole[before] & log.is_whole[after])
    ages = np.concatenate([np.arange(len(each)) for each in places])
    return Log(states, np.concatenate(actions), ages, log.has_velocities, partial, log.unread)
