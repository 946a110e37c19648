"""When a log's rows were taken: by which of its columns, or at which stated rate."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path

import gymnasium
import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.fitting.logs.formats import Columns, RawTable
from carryover.fitting.logs.sheets import PERIODS, RATES, is_clock_name, log_name, seconds_per_unit
from carryover.fitting.logs.timing import LONGEST_PERIOD

_UNIX_SECONDS = (1e9, 4e9)
"""The years 2001 to 2096."""


def possible_clocks(table: RawTable, columns: Columns) -> list[str]:
    """The column `time`, or else all that have a clock's name and no other use."""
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
