"""Mistakes in a log that a fit would otherwise take for physics."""

import mujoco
import numpy as np

from carryover.fitting.logs.formats import RawTable
from carryover.fitting.logs.log import Log
from carryover.fitting.tangent import difference


def refuse_implausible(
    table: RawTable, log: Log, names: list[str], model: mujoco.MjModel, period: float
) -> None:
    """Raises InputError for wrong units or columns. `names` are the states', then the actions'."""
    low, high = model.actuator_ctrlrange.T
    beyond = (log.actions < low - 4 * (high - low)) | (log.actions > high + 4 * (high - low))
    beyond &= model.actuator_ctrllimited.astype(bool)
    for row, motor in np.argwhere(beyond)[:1]:
        raise table.error(
            row,
            f"{names[motor - model.nu]} is {log.actions[row, motor]:g}, far outside its range of "
            f"{low[motor]:g} to {high[motor]:g}. Log the action, not the torque",
        )
    for joint in range(model.njnt):
        _refuse_wrong_angles(table, log, names, model, joint)
    if log.has_velocities and len(log.steps) >= 20:
        _refuse_wrong_speeds(table, log, names, model, period)


def _refuse_wrong_angles(
    table: RawTable, log: Log, names: list[str], model: mujoco.MjModel, joint: int
) -> None:
    kind, at = model.jnt_type[joint], model.jnt_qposadr[joint]
    if kind == mujoco.mjtJoint.mjJNT_HINGE and model.jnt_limited[joint]:
        angles, reach = abs(log.states[:, at]), abs(model.jnt_range[joint]).max()
        if angles[row := int(angles.argmax())] > reach + np.pi:
            raise table.error(
                row,
                f"{names[at]} is {log.states[row, at]:g}, and its joint turns by at most "
                f"{reach:.3g} radians. If the angles are in degrees, convert them to radians",
            )
    elif kind < int(mujoco.mjtJoint.mjJNT_SLIDE):
        at += 3 if kind == mujoco.mjtJoint.mjJNT_FREE else 0
        norms = np.linalg.norm(log.states[:, at : at + 4], axis=1)
        if abs(np.median(norms) - 1) > 0.2 or not norms.all():
            raise table.error(
                int(abs(norms - 1).argmax()),
                f"{names[at]} to {names[at + 3]} must be a unit quaternion (w, x, y, z)",
            )


def _refuse_wrong_speeds(
    table: RawTable, log: Log, names: list[str], model: mujoco.MjModel, period: float
) -> None:
    """Raises InputError if the positions do not move as the logged velocities say."""
    rows = log.steps
    moves = difference(model, log.states[rows + 1], log.states[rows])[:, : model.nv]
    speeds = (log.states[rows + 1] + log.states[rows])[:, model.nq :] / 2
    # Each is regressed on the other, since noise in either one biases the slope on it.
    calm = abs(moves) <= np.quantile(abs(moves), 0.98, axis=0)
    both, by_speed, by_move = ((calm * a).sum(0) for a in (moves * speeds, speeds**2, moves**2))
    clear = np.flatnonzero(both > 0.8 * np.sqrt(by_speed * by_move))
    if not len(clear):
        return
    least, most = np.array([both[clear] / by_speed[clear], by_move[clear] / both[clear]])
    for at in np.flatnonzero((least > 25 * period) | (most < period / 25))[:1]:
        raise table.error(
            0,
            f"{names[model.nq + clear[at]]} does not match its position, which moves "
            f"{least[at] / period:.3g} times as fast. If one is in degrees or millimetres, "
            "convert it to radians or metres",
        )
    if np.median(least) > 1.3 * period or np.median(most) < period / 1.3:
        raise table.error(
            0,
            f"by their positions and velocities, rows are about {np.median(least):.2g} s apart, "
            f"not {period:g} s. Check the velocities' unit, and give the log a `time` column",
        )
