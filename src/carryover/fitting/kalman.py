"""A Kalman filter along pieces of a log, which tells the sensors' noise from the model's error.

Predicting from a noisy reading biases a fit. So each step is predicted from the filter's estimate
of the state: the filter error method. A state is held as its distance from the row's reading, in
units of each entry's usual change per step.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.fitting.logs.log import Log, Pieces
from carryover.fitting.tangent import difference

_MEDIAN_OF_NORMAL = 0.6745
"""The median of |x| for a standard normal x."""
_MARGIN = 1.3
_LONGEST_LAG = 0.06
LEAST_VARIANCE = 1e-10
_SURPRISE = 2.0
"""A step whose squared error is this many times the expected one counts as the model's slip."""
Step = Callable[[Array, Array], Array]
"""From places in the pieces and states there, to the states one step later."""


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


class Variances(NamedTuple):
    sensor: Array
    model: Array


class Linearisation(NamedTuple):
    """A linear model of each step around `origin`. `bends` is the covariance of its error."""

    origin: Array
    mean: Array
    slope: Array
    bends: Array


@dataclass(frozen=True)
class Filtered:
    """A filter's pass over pieces of a log. Only a state's first `observed` entries were logged."""

    pieces: Pieces
    linear: Linearisation
    variances: Variances
    observed: int
    errors: Array
    """Each prediction minus the next reading."""
    whitening: Array
    """The inverse of the Cholesky factor of each error's covariance."""
    kept: Array
    """The share of an error that stays in the next estimate: one minus the Kalman gain."""

    def response(self, changes: Array) -> Array:
        """Returns the change in the whitened errors, given `changes` to the steps' predictions.

        `changes` is (steps, entries, columns).
        """
        total, slope = changes.copy(), self.linear.slope
        for at in self.pieces.by_age()[1:]:
            total[at] += slope[at] @ self.kept[at - 1] @ total[at - 1]
        return np.asarray((self.whitening @ total)[:, : self.observed])

    @property
    def whitened(self) -> Array:
        return _times(self.whitening, self.errors)[:, : self.observed]


def linearise(step: Step, pieces: Pieces, variances: Variances, observed: int) -> Filtered:
    """Runs a cubature Kalman filter, which linearises the simulator's `step` as it goes."""
    count, size = len(pieces), len(variances.sensor)
    linear = Linearisation(*np.zeros((2, count, size)), *np.zeros((2, count, size, size)))
    # Orthogonal directions that each move all entries a little, and none by √n deviations.
    angles = np.outer(np.arange(size) + 0.5, np.arange(size) + 0.5) * np.pi / size
    directions = np.sqrt(2) * np.cos(angles)

    def fill(at: Array, state: Array, covariance: Array) -> None:
        root = np.linalg.cholesky(covariance + LEAST_VARIANCE / 100 * np.eye(size))
        offsets = (root @ directions).mT
        points = state[:, None] + np.concatenate([offsets, -offsets], axis=1)
        after = step(at.repeat(2 * size), points.reshape(-1, size)).reshape(-1, 2, size, size)
        odd, even = (after[:, 0] - after[:, 1]) / 2, after.mean(axis=1)
        linear.origin[at], linear.mean[at] = state, even.mean(axis=1)
        linear.slope[at] = np.linalg.solve(offsets, odd).mT
        even -= linear.mean[at, None]
        linear.bends[at] = even.mT @ even / size

    return run(pieces, linear, variances, observed, fill)


def run(
    pieces: Pieces,
    linear: Linearisation,
    variances: Variances,
    observed: int,
    fill: Callable[[Array, Array, Array], None] | None = None,
    surprise: float = _SURPRISE,
) -> Filtered:
    """Runs a Kalman filter on the model `linear`. If given, `fill` sets it before each step."""
    sensor, model = map(np.diag, variances)
    errors = np.zeros_like(linear.mean)
    whitening, kept = np.zeros((2, *linear.slope.shape))
    for age, at in enumerate(pieces.by_age()):
        state, covariance = np.zeros_like(errors[at]), np.tile(sensor, (len(at), 1, 1))
        if age:
            state, covariance = _times(kept[at - 1], errors[at - 1]), sensor - kept[at - 1] @ sensor
        if fill:
            fill(at, state, covariance)
        slope = linear.slope[at]
        errors[at] = linear.mean[at] + _times(slope, state - linear.origin[at])
        spread = slope @ covariance @ slope.mT + linear.bends[at] + model
        seen = errors[at, :observed, None]
        size = (seen * np.linalg.solve((spread + sensor)[:, :observed, :observed], seen)).mean(1)
        spread *= np.maximum(size / surprise, 1)[:, None]
        whitening[at] = np.linalg.inv(np.linalg.cholesky(spread + sensor))
        kept[at] = sensor @ whitening[at].mT @ whitening[at]
    return Filtered(pieces, linear, variances, observed, errors, whitening, kept)


def settled(filtered: Filtered, sensors: SensorErrors, passes: int) -> Filtered:
    """Returns the filter's result after `passes` rounds of re-estimating the noise variances."""
    for _ in range(passes):
        variances = _likelier(filtered, sensors)
        filtered = run(filtered.pieces, filtered.linear, variances, filtered.observed)
    return filtered


def _likelier(filtered: Filtered, sensors: SensorErrors) -> Variances:
    """Returns likelier variances: each times its smoothed disturbances over their expected size.

    These are u, D, r and N of Durbin and Koopman, Time Series Analysis by State Space Methods, 4.5.
    """
    precision, slope = filtered.whitening.mT @ filtered.whitening, filtered.linear.slope
    pull, kept = _times(precision, filtered.errors), filtered.kept
    later, later_size = np.zeros_like(pull), np.zeros_like(precision)
    r, n = np.zeros_like(pull), np.zeros_like(precision)
    for age, at in reversed(list(enumerate(filtered.pieces.by_age()))):
        r[at] = pull[at] + _times(kept[at].mT, later[at])
        n[at] = precision[at] + kept[at].mT @ later_size[at] @ kept[at]
        if age:
            later[at - 1] = _times(slope[at].mT, r[at])
            later_size[at - 1] = slope[at].mT @ n[at] @ slope[at]
    gain = np.eye(pull.shape[1]) - kept
    u, d = pull - _times(gain.mT, later), precision + gain.mT @ later_size @ gain
    sensor, model = filtered.variances
    found, expected = (sensors.alike @ (sensor * x) for x in ((u**2).sum(0), d.sum(0).diagonal()))
    least = LEAST_VARIANCE / (sensors.alike * sensor).max(axis=1)
    sensor = np.minimum(sensor * np.maximum(found / expected, least), sensors.most)
    sensor[filtered.observed :] = sensors.most[filtered.observed :]
    model = model * (r**2).sum(0) / n.sum(0).diagonal()
    # An entry that happens to be predicted well must not outweigh all others.
    return Variances(
        sensor, model.clip(max(model[: filtered.observed].mean() / 10, LEAST_VARIANCE)).clip(max=4)
    )


def _times(matrices: Array, vectors: Array) -> Array:
    return np.asarray((matrices @ vectors[..., None])[..., 0])
