"""From a log's file to its rows, checked against the robot that it should be of."""

from collections.abc import Iterable
from pathlib import Path

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.fitting.logs.formats import MAX_ROWS, Table, read_table
from carryover.fitting.logs.log import Log, ages_of, joined
from carryover.fitting.logs.plausibility import refuse_implausible
from carryover.fitting.logs.sheets import log_name
from carryover.fitting.logs.time_column import refuse_wrong_times
from carryover.fitting.tangent import difference
from carryover.shifts import parts
from carryover.shifts.settings import Robot
from carryover.simulation.checks.state import missing_state
from carryover.simulation.engine import Engine
from carryover.simulation.locomotion import LOCOMOTION
from carryover.simulation.simulator import make_engine

MIN_STEPS = 20


def read_logs(paths: Iterable[Path], robot: Robot) -> Log:
    if reason := missing_state(robot, robot):
        raise InputError(f"no simulator can be fitted to a log of this robot: {reason}")
    engine, logs = make_engine(robot, 1), []
    for path in paths:
        logs.append(_read(path, robot, engine))
        if sum(len(log.ages) for log in logs) > MAX_ROWS:
            raise InputError(f"together the logs are past the limit of {MAX_ROWS:,} rows")
    if len((log := joined(logs)).steps) < MIN_STEPS:
        raise InputError(
            f"the log has {len(log.steps)} steps from one row to the next of the same episode, and "
            f"a fit needs at least {MIN_STEPS}. Log for longer"
        )
    return log


def _read(path: Path, robot: Robot, engine: Engine) -> Log:
    table, model = read_table(path), engine.model
    starts = np.concatenate([[True], table.episodes[1:] != table.episodes[:-1]])
    actions = _columns(path, table, "action", _motor_names(model))
    timing = ["time"] * ("time" in table.names)
    if "observations_0" in table.names:
        states = _from_observations(path, table, robot, engine, starts)
        values = np.hstack([states, table.numbers(actions + timing)])
        names = [*(f"qpos_{i}" for i in range(model.nq)), *(f"qvel_{i}" for i in range(model.nv))]
    else:
        names = _columns(path, table, "qpos", joint_names(model, model.jnt_qposadr, model.nq))
        if any(name.startswith("qvel") for name in table.names):
            names += _columns(path, table, "qvel", joint_names(model, model.jnt_dofadr, model.nv))
        values = table.numbers(names + actions + timing)
    states, sent, times = np.split(values, [len(names), len(names) + len(actions)], axis=1)
    if timing:
        starts = refuse_wrong_times(table, times[:, 0], starts, engine.period)
    if "observations_0" in table.names:
        # A velocity at the observations' limit was clipped, so no step leads to or from its row.
        clipped = (abs(states[:, model.nq :]) == LOCOMOTION[robot.name].velocity_clip).any(axis=1)
        starts = starts | clipped | np.roll(clipped, 1)
    has_velocities = len(names) > model.nq
    if not has_velocities:
        states = _with_differences(model, states, starts, engine.period)
    log = Log(states, sent, ages_of(starts), has_velocities)
    refuse_implausible(table, log, names + actions, engine)
    return log


def _columns(path: Path, table: Table, group: str, parts: list[str]) -> list[str]:
    """The column for each entry of the group, by the name of its part or by its number."""
    present = [name for name in table.names if name.startswith(group)]
    named = [log_name(f"{group}_{part}") for part in parts]
    found = [name if name in present else f"{group}_{i}" for i, name in enumerate(named)]
    missing = [name for name in found if name not in present]
    if missing or f"{group}_{len(parts)}" in present:
        fault = f"no column {missing[0]}" if missing else f"a column {group}_{len(parts)}"
        raise InputError(
            f"{path} has {len(present)} {group} columns, and {fault}. This robot needs "
            f"{group}_0 to {group}_{len(parts) - 1}, or {', '.join(named)}. Is the log of "
            "another robot?"
        )
    return found


def joint_names(model: mujoco.MjModel, starts: Array, size: int) -> list[str]:
    """The entries of a ball or free joint are numbered after its name."""
    return [
        name if width == 1 else f"{name}_{i}"
        for name, width in zip(parts.joints(model), np.diff([*starts, size]), strict=True)
        for i in range(width)
    ]


def _motor_names(model: mujoco.MjModel) -> list[str]:
    alone = {motors[0]: name for name, motors in parts.motors(model).items() if len(motors) == 1}
    return [
        alone.get(i, str(i)) if model.nu == model.nactuator else str(i) for i in range(model.nu)
    ]


def _with_differences(
    model: mujoco.MjModel, positions: Array, starts: Array, period: float
) -> Array:
    """Velocities from the row before, so that none holds the position that it should predict."""
    states = np.hstack([positions, np.zeros((len(positions), model.nv))])
    speeds = difference(model, states[1:], states[:-1])[:, : model.nv] / period
    speeds[starts[1:]] = 0
    states[1:, model.nq :] = speeds
    first = np.flatnonzero(starts[:-1])
    states[first, model.nq :] = speeds[first]
    return states


def _from_observations(
    path: Path, table: Table, robot: Robot, engine: Engine, starts: Array
) -> Array:
    """Gymnasium's runners observe all but their place on the floor, which is summed up here."""
    task, model = LOCOMOTION.get(robot.name), engine.model
    names = [name for name in table.names if name.startswith("observations_")]
    size = len(engine.start(0, 0)[0])
    if not task or robot.kwargs or len(names) != size:
        raise InputError(
            f"{path} has {len(names)} observations and no qpos, and {robot.name} has {size}. "
            f"Observations stand in for the state only on {', '.join(LOCOMOTION)}. Add qpos"
        )
    hidden = 1 + task.is_free
    seen = table.numbers(names[: model.nq + model.nv - hidden])
    speeds = seen[:, model.nq - hidden : model.nq]
    moves = (speeds + np.roll(speeds, 1, axis=0)) / 2 * engine.period * ~starts[:, None]
    return np.hstack([moves.cumsum(axis=0), seen])
