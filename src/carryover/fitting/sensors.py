"""What a log shows of its sensors' noise, before any model is fitted."""

from dataclasses import dataclass

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.fitting.logs.log import Log
from carryover.fitting.tangent import difference

_MEDIAN_OF_NORMAL = 0.6745
"""The median of |x| for a standard normal x."""
_MARGIN = 1.3
_LONGEST_LAG = 0.06


@dataclass(frozen=True)
class SensorErrors:
    """Bounds on a log's sensor noise, with an entry for each entry of a state."""

    scale: Array
    """Its usual change per step, which is the unit of errors."""
    alike: Array
    """The entries that are read by the same kind of sensor, and so are equally noisy."""
    most: Array
    """The largest variance of its noise that the log's smoothness allows, in that unit."""


def sensors_of(log: Log, model: mujoco.MjModel, period: float) -> SensorErrors:
    rows, half = log.steps, model.nv
    changes = difference(model, log.states[rows + 1], log.states[rows])
    scale = np.sqrt((changes**2).mean(axis=0)) + 1e-6
    scale[: log.unread] = scale[log.unread]
    # Motion only adds to these differences, so each bounds the noise.
    deviation = scale.copy()
    if (whole := rows[2:] - rows[:-2] == 2).any():
        deviation = _deviation(np.diff(changes, 2, axis=0)[whole]) / np.sqrt(20)
    if log.has_velocities:
        speeds = (log.states[rows + 1] + log.states[rows])[:, model.nq :] / 2
        drift = _deviation(changes[:, :half] - period * speeds) / np.sqrt(2)
        deviation[:half] = np.minimum(deviation[:half], drift)
        deviation[half:] = np.minimum(deviation[half:], 2 * drift / period)
    deviation[: log.unread] = deviation[half : half + log.unread] = np.inf
    alike = _alike(model)
    most = (_MARGIN * np.where(alike, deviation, np.inf).min(axis=1) + 1e-9) ** 2 / scale**2
    most = np.where(np.isinf(most), 1.0, most)
    if not log.has_velocities:
        most[half:] = 1.0
    return SensorErrors(scale, alike, most)


def _deviation(values: Array) -> Array:
    return np.asarray(np.median(abs(values), axis=0) / _MEDIAN_OF_NORMAL)


def _alike(model: mujoco.MjModel) -> Array:
    """Returns which entries of a state share a kind of sensor, as a matrix of booleans."""
    joints, bodies = model.dof_jntid, model.dof_bodyid
    is_free = model.jnt_type[joints] == mujoco.mjtJoint.mjJNT_FREE
    slides = model.jnt_type[joints] == mujoco.mjtJoint.mjJNT_SLIDE
    slides |= is_free & (np.arange(model.nv) - model.jnt_dofadr[joints] < 3)
    kinds = slides + 2 * (model.body_parentid[bodies] == 0)
    kinds = np.concatenate([kinds, 4 + kinds])
    return np.asarray(kinds[:, None] == kinds)


def velocity_delay(log: Log, model: mujoco.MjModel, period: float) -> float:
    """The rows by which logged velocities lag behind the positions' changes, if they clearly do."""
    longest = round(_LONGEST_LAG / period)
    rows = np.flatnonzero((log.ages[1:] > longest + 2) & log.is_whole[:-1])
    if not log.has_velocities or longest < 2 or len(rows) < 50:
        return 0.0
    slopes = (
        difference(model, log.states[2:], log.states[:-2])[:, log.unread : model.nv] / period / 2
    )
    logged, lags = log.states[rows, model.nq + log.unread :], np.arange(0, longest, 0.1)

    def miss(lag: float) -> float:
        early, late = slopes[rows - 1 - int(lag)], slopes[rows - 2 - int(lag)]
        return float(np.mean(abs(logged - early - lag % 1 * (late - early))))

    best = min(lags, key=miss)
    # Mixing two rows also averages their noise, which must not pass for a lag.
    return float(best) if best >= 1 and miss(best) < 0.8 * miss(0.5) else 0.0
