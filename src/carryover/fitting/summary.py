"""A finished fit as `fit.json` tells it."""

from dataclasses import replace
from typing import Any

import numpy as np

from carryover.arrays import Array
from carryover.fitting import kalman
from carryover.fitting.identification import Identified
from carryover.fitting.kalman import Filtered
from carryover.fitting.predictor import Guess
from carryover.fitting.sensors import velocity_delay
from carryover.fitting.stored import FORMAT
from carryover.fitting.tangent import per_entry
from carryover.fitting.uncertainty import intervals
from carryover.shifts.speed import speed_limits

_NEGLIGIBLE = 1e-4
"""A change below this share of a parameter's unit is rounding."""


def summary(found: Identified) -> dict[str, Any]:
    subject, predictor, freedom = found.subject, found.predictor, found.freedom
    physics, log, guess = freedom.physics, predictor.log, found.fitted.guess
    assert found.fitted.information
    ranges = intervals(freedom, found.fitted.information, guess.vector)
    fitted, low, high = map(physics.values, (guess.vector, ranges.low, ranges.high))
    parameters = {
        parameter.name: {
            "source": float(parameter.source),
            "fitted": float(fitted[i]),
            "low": float(low[i]),
            "high": float(high[i]),
            "identified": bool(ranges.is_identified[i]),
            "changed": bool(abs(guess.vector[i]) > _NEGLIGIBLE),
        }
        for i, parameter in enumerate(physics.parameters)
    }
    for joint, stated in speed_limits(subject.model).items():
        # The fit began from the limits that the log leaves standing.
        if (limit := parameters[f"speed_limit.{joint}"])["source"] != stated:
            limit |= {"source": stated, "changed": True}
    noise = per_entry(physics.base, found.filtered.noise)
    positions, velocities = np.split(noise, [physics.base.nq])
    errors = predictor.errors(_one_step(found, guess))

    def in_periods(rows: float) -> float:
        periods = round(rows * subject.step / subject.period, 3)
        return round(periods) if periods == round(periods) else periods

    def names(entries: Array) -> list[str]:
        return [physics.names[i] for i in entries]

    return {
        "format": FORMAT,
        "explained": found.is_explained,
        "rollout_error": found.errors,
        "rollout_upper_quartile": found.upper_quartile,
        "rollout_seconds": round(found.windows.length * subject.step, 6),
        "control_period": subject.period,
        "log_period": round(subject.recordings.period, 9),
        "action_delay": in_periods(guess.delay),
        "velocity_delay": 0
        if found.is_within_noise
        else in_periods(velocity_delay(log, physics.base, subject.step)),
        "error": {
            "source": predictor.error(_one_step(found, found.source.guess)),
            "fitted": errors.error,
            "noise": errors.noise,
        },
        "rows": {
            "logged": subject.recordings.length,
            "held_out": len(np.unique(found.windows.rows)),
        },
        "sensor_noise": {
            "qpos": positions.tolist(),
            "qvel": velocities.tolist() if log.has_velocities else None,
        },
        "confounded": [names(group) for group in ranges.confounded],
        "relative_to": names(ranges.relative_to),
        "parameters": parameters,
    }


def _one_step(found: Identified, guess: Guess) -> Filtered:
    """A model's predictions of the held-out steps, with the sensors that the filter found."""
    predictor, variances, own = found.predictor, found.filtered.variances, found.filtered.guess
    if guess.delay == own.delay and np.array_equal(guess.vector, found.freedom.allowed(own.vector)):
        return predictor.filtered(guess, found.pieces, variances)
    variances = variances._replace(model=np.full(predictor.size, 0.05))
    filtered = predictor.filtered(guess, found.pieces, variances)
    return kalman.settled(filtered, replace(predictor.sensors, most=variances.sensor), 8)
