"""A finished fit as `fit.json` tells it."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from carryover.arrays import Array
from carryover.fitting import kalman
from carryover.fitting.fit import Fit
from carryover.fitting.kalman import Filtered
from carryover.fitting.predictor import Guess, Predictor
from carryover.fitting.simulator import on_held_out
from carryover.fitting.uncertainty import intervals
from carryover.shifts.physics import Physics

FORMAT = 1
_NEGLIGIBLE = 1e-4
"""A change below this share of a parameter's unit is rounding."""


class HeldOut(NamedTuple):
    source: Filtered
    fitted: Filtered


def held_out(predictor: Predictor, found: Fit) -> HeldOut:
    """Both models' predictions of the rows that the fit never saw, with the same sensors."""
    fitted = source = on_held_out(predictor, found)
    if found.guess.vector.any() or found.guess.delay:
        pieces = fitted.pieces
        variances = found.variances._replace(model=np.full(predictor.size, 0.05))
        source = predictor.filtered(Guess(0 * found.guess.vector, 0), pieces, variances)
        source = kalman.settled(source, replace(predictor.sensors, most=variances.sensor), 8)
    return HeldOut(source, fitted)


def summary(predictor: Predictor, found: Fit, predictions: HeldOut) -> dict[str, Any]:
    physics, log, errors = (
        predictor.simulator.physics,
        predictor.log,
        predictor.errors(predictions.fitted),
    )
    assert found.information
    ranges, vector = intervals(physics, found.information, found.guess.vector), found.guess.vector
    fitted, low, high = map(physics.values, (vector, ranges.low, ranges.high))
    parameters = {
        parameter.name: {
            "source": float(parameter.source),
            "fitted": float(fitted[i]),
            "low": float(low[i]),
            "high": float(high[i]),
            "identified": bool(ranges.is_identified[i]),
            "changed": bool(abs(max(vector[i], physics.least[i])) > _NEGLIGIBLE),
        }
        for i, parameter in enumerate(physics.parameters)
    }
    positions, velocities = np.split(found.noise, [physics.base.nq])
    return {
        "format": FORMAT,
        "explained": errors.is_explained,
        "action_delay": found.guess.delay,
        "error": {
            "source": predictor.error(predictions.source),
            "fitted": errors.error,
            "noise": errors.noise,
        },
        "rows": {"logged": len(log.ages), "held_out": len(predictions.fitted.pieces)},
        "sensor_noise": {
            "qpos": positions.tolist(),
            "qvel": velocities.tolist() if log.has_velocities else None,
        },
        "confounded": [_names(physics, group) for group in ranges.confounded],
        "relative_to": _names(physics, ranges.relative_to),
        "parameters": parameters,
    }


def _names(physics: Physics, entries: Array) -> list[str]:
    return [physics.parameters[i].name for i in entries]
