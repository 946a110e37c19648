"""From a log's file to its rows, checked against the model that it should be of."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import mujoco
import numpy as np

from carryover.errors import InputError, unknown
from carryover.fitting.logs.clocks import (
    Timed,
    clock_of,
    possible_clocks,
    resampled,
    stated_period,
    timed,
)
from carryover.fitting.logs.formats import MAX_ROWS, Columns, RawTable, read_table
from carryover.fitting.logs.log import Log, ages_of, joined
from carryover.fitting.logs.plausibility import refuse_implausible
from carryover.fitting.logs.sheets import log_name
from carryover.fitting.tangent import difference
from carryover.shifts import parts
from carryover.simulation.locomotion import LOCOMOTION, Ant, Runner

MIN_STEPS = 20
_LEAD_IN = 10
"""The rows that begin a stretch of a long file give only their actions, for a delay to use."""


class Layout(NamedTuple):
    """What is known of a log before it is read."""

    model: mujoco.MjModel
    period: float | None
    columns: Columns
    runner: type[Runner] | None = None
    """The robot, if its observations can stand in for its state."""


class Recordings(NamedTuple):
    files: list[Timed]
    length: int
    """The rows in the files, of which a long one gives only some."""

    @property
    def period(self) -> float:
        return max(file.period for file in self.files)

    def log(self, model: mujoco.MjModel, period: float) -> Log:
        logs = [resampled(model, file, period) for file in self.files]
        log = joined([_with_velocities(model, each, period) for each in logs])
        if len(log.steps) < MIN_STEPS:
            raise InputError(
                f"the log has {len(log.steps)} steps from one row to the next of the same episode, "
                f"and a fit needs at least {MIN_STEPS}. Log for longer"
            )
        return log


def read_logs(paths: Iterable[Path], layout: Layout) -> Recordings:
    files, length = [], 0
    for path in paths:
        files.append(_read(path, table := read_table(path, layout.columns), layout))
        length += table.length
        if sum(len(file.times) for file in files) > 20 * MAX_ROWS:
            raise InputError(f"together the logs are past the limit of {20 * MAX_ROWS:,} rows")
    return Recordings(files, length)


def _read(path: Path, table: RawTable, layout: Layout) -> Timed:
    model, starts = layout.model, table.starts

    def columns(group: str, names: list[str]) -> list[tuple[str, str]]:
        names_given = layout.columns.get(group)
        found = (
            _named_columns(path, table, group, names_given, names)
            if names_given
            else _usual_columns(path, table, group, names)
        )
        return [(group, name) for name in found]

    actions = columns("action", parts.motor_names(model))
    if is_clock_named := "time" in layout.columns:
        timing = columns("time", ["time"])
    else:
        timing = [("time", name) for name in possible_clocks(table, layout.columns)]
    if "observations_0" in table.names and "qpos" not in layout.columns:
        log = _from_observations(path, table, layout)
        names = [
            (g, f"{g}_{i}") for g, n in (("qpos", model.nq), ("qvel", model.nv)) for i in range(n)
        ]
        values = np.hstack([log.states, table.numbers(actions + timing)])
    else:
        names = columns("qpos", parts.entry_names(model, model.jnt_qposadr, model.nq))
        if "qvel" in layout.columns or any(name.startswith("qvel") for name in table.names):
            names += columns("qvel", parts.entry_names(model, model.jnt_dofadr, model.nv))
        values = table.numbers(names + actions + timing)
        log = Log(values, values, ages_of(starts), len(names) > model.nq)
    states, sent, times = np.split(values, [len(names), len(names) + len(actions)], axis=1)
    states = np.pad(states, [(0, 0), (0, model.nq + model.nv - len(names))])
    log = log._replace(states=states, actions=sent)
    if len(cuts := np.flatnonzero(np.diff(table.places) > 1) + 1):
        is_lead_in = np.isin(np.arange(len(sent)), cuts[:, None] + np.arange(_LEAD_IN))
        log = log._replace(partial=~log.is_whole | is_lead_in)
    clocks = {name: column for (_, name), column in zip(timing, times.T, strict=True)}
    if (clock := clock_of(path, table, clocks, is_clock_named)) is not None:
        rows = timed(table, log, clock)
    elif period := stated_period(path, table, model, layout.period) or layout.period:
        rows = Timed(log, np.arange(len(sent)) * period, period)
    else:
        raise InputError(
            f"{path} has no column `time`, so the control period is unknown. Give --period, or "
            "name the column, as in `--column time=ticks_ms`"
        )
    _unwrap(model, rows.log)
    refuse_implausible(table, rows.log, [name for _, name in names + actions], model, rows.period)
    return rows


def _named_columns(
    path: Path, table: RawTable, group: str, names_given: Sequence[str], wanted: list[str]
) -> list[str]:
    """Returns the columns that the user named. A name may stand for an array of several."""
    found: list[str] = []
    for name in map(log_name, names_given):
        numbered = (f"{name}_{i}" for i in range(len(table.names)))
        if not (
            new := [name] if name in table.names else [n for n in numbered if n in table.names]
        ):
            raise InputError(f"{path}: {unknown('column', name, table.names)}", ("columns", group))
        found += new
    if len(set(found)) != len(wanted):
        raise InputError(
            f"{path}: {len(set(found))} {group} columns are named, and the model needs "
            f"{len(wanted)}, in this order: {', '.join(wanted)}.{_remedy(group, found, wanted)}",
            ("columns", group),
        )
    return found


def _usual_columns(path: Path, table: RawTable, group: str, wanted: list[str]) -> list[str]:
    """The column for each entry of the group, by the name of its part or by its number."""
    present = [name for name in table.names if name.startswith(group)]
    named = [log_name(f"{group}_{part}") for part in wanted]
    numbered = [f"{group}_{i}" for i in range(len(wanted))]
    found = named
    if not set(named) <= set(present):
        # A joint that is named 1 is not thereby the second.
        pairs = zip(named, numbered, wanted, strict=True)
        found = [n if n in present and not part.isdigit() else i for n, i, part in pairs]
    missing, extra = [name for name in found if name not in present], f"{group}_{len(wanted)}"
    if missing or (extra in present and extra not in found):
        fault = f"no column {missing[0]}" if missing else f"a column {extra}"
        raise InputError(
            f"{path} has {len(present)} {group} columns, and {fault}. This robot needs "
            f"{group}_0 to {numbered[-1]}, or {', '.join(named)}. Is the log of another robot?"
            + (_remedy(group, present, wanted) if present else " Or name them with --column")
        )
    return found


def _remedy(group: str, found: list[str], wanted: list[str]) -> str:
    if group == "qpos" and len(found) == len(wanted) - 7:
        return " If its base was clamped, set `base: fixed`"
    fewer = group == "action" and len(found) < len(wanted)
    return " If only some joints are driven, set `actuators: {joints: [...]}`" if fewer else ""


def _unwrap(model: mujoco.MjModel, log: Log) -> None:
    """Removes, in place, the jumps of angles that the log wraps to one turn."""
    for at in model.jnt_qposadr[model.jnt_type == mujoco.mjtJoint.mjJNT_HINGE]:
        angles = log.states[:, at]
        if np.ptp(angles) < 2 * np.pi + 1e-3:
            for episode in np.split(angles, np.flatnonzero(log.ages == 0)[1:]):
                episode[:] = np.unwrap(episode)


def _with_velocities(model: mujoco.MjModel, log: Log, period: float) -> Log:
    """Fills in missing velocities from backward differences, which reveal no future position."""
    if log.has_velocities:
        return log
    states, starts = log.states.copy(), log.ages == 0
    speeds = difference(model, states[1:], states[:-1])[:, : model.nv] / period
    speeds[starts[1:]] = 0
    states[1:, model.nq :] = speeds
    first = np.flatnonzero(starts[:-1])
    states[first, model.nq :] = speeds[first]
    return log._replace(states=states)


def _from_observations(path: Path, table: RawTable, layout: Layout) -> Log:
    """Returns a log from a locomotion task's observations. They lack only the robot's x and y."""
    runner, model = layout.runner, layout.model
    names = [("observations", name) for name in table.names if name.startswith("observations_")]
    unread = 2 if runner is Ant else 1
    size = model.nq + model.nv - unread
    if not runner or len(names) < size or (len(names) > size and runner is not Ant):
        raise InputError(
            f"{path} has {len(names)} observations and no qpos. Observations stand in for the "
            f"state only if they are those of --robot {' or '.join(LOCOMOTION)}. Add qpos"
        )
    states = np.pad(table.numbers(names[:size]), [(0, 0), (unread, 0)])
    clipped = (abs(states[:, model.nq :]) == runner.velocity_clip).any(axis=1)
    return Log(states, states, ages_of(table.starts), True, clipped, unread)
