"""Making the files of a fit's folder."""

from dataclasses import replace
from typing import Any

import mujoco
import numpy as np
from safetensors.numpy import save

from carryover.arrays import Array
from carryover.fitting import kalman
from carryover.fitting.identification import EXPLAINED, Identified, identify
from carryover.fitting.kalman import Filtered, velocity_delay
from carryover.fitting.mjcf import bound_actions, fitted_mjcf
from carryover.fitting.predictor import EditableSimulator, Guess
from carryover.fitting.rollouts import Rollouts, typical
from carryover.fitting.stored import FIGURE, FORMAT, INFORMATION, MODEL, SUMMARY, summary_bytes
from carryover.fitting.subject import Subject
from carryover.fitting.tangent import per_entry
from carryover.fitting.uncertainty import intervals
from carryover.hashing import digest
from carryover.shifts.physics import Physics
from carryover.shifts.speed import speed_limits
from carryover.simulation.loading import timestep_for
from carryover.simulation.models import quiet, stop_profiling

_NEGLIGIBLE = 1e-4
"""A change below this share of a parameter's unit is rounding."""


def fit_files(subject: Subject) -> dict[str, bytes]:
    from carryover.fitting.figure import motion_png

    stop_profiling()
    with quiet():
        # A model that cannot be written is refused before the long search.
        source = Physics(subject.model)
        fitted_mjcf(subject.spec, source, np.zeros(source.size), subject.period)
        found, spec = identify(subject), subject.spec.copy()
        physics, information = found.freedom.physics, found.fitted.information
        bound_actions(spec, found.predictor.log)
        model = fitted_mjcf(spec, physics, found.fitted.guess.vector, subject.period)
        summary = _summary(found := _scored_on(model, found))
    assert information
    arrays = information._replace(vector=found.freedom.allowed(information.vector))._asdict()
    arrays |= {"units": physics.units, "free": found.freedom.free}
    files = {MODEL: model.encode(), FIGURE: motion_png(found), INFORMATION: save(arrays)}
    summary["files"] = {name: digest(content) for name, content in files.items()}
    return files | {SUMMARY: summary_bytes(summary)}


class _AsWritten(EditableSimulator):
    def apply(self, changes: Array) -> None:
        """Does nothing, as the model's file has the changes already."""


def _scored_on(text: str, found: Identified) -> Identified:
    """Returns `found` with its held-out errors measured on the MJCF file `text`.

    Cross-validated errors are of several models. They gain what the file adds to the last one's.
    """
    fitted, in_memory, model = found.fitted, found.rollouts, mujoco.MjModel.from_xml_string(text)
    model.opt.timestep = timestep_for(in_memory.simulator.period, model.opt.timestep)
    written = Rollouts(
        _AsWritten(in_memory.simulator.freedom, model, in_memory.simulator.period), in_memory.log
    )
    of_model, of_file = (
        each.errors(fitted.guess, found.windows, fitted.smoothing) for each in (in_memory, written)
    )
    scored = fitted._replace(errors=of_file + (fitted.errors - of_model))
    # A fit that found nothing better writes the source.
    is_source = np.array_equal(fitted.errors, found.source.errors)
    source = found.source._replace(errors=scored.errors) if is_source else found.source
    is_as_good = typical(of_file) <= 1.1 * typical(of_model) + 1e-3 * found.errors["hold"]
    is_within_noise = found.is_within_noise and is_as_good
    return replace(found, fitted=scored, source=source, is_within_noise=is_within_noise)


def why_unexplained(summary: dict[str, Any]) -> str:
    """Returns a message that says why the fit in `summary` does not explain its log."""
    source, fitted, hold = (summary["rollout_error"][name] for name in ("source", "fitted", "hold"))
    reason = f"its held-out rollouts miss by {fitted:.2g}, and the source's by only {source:.2g}"
    if fitted <= source:
        reason = (
            f"its held-out rollouts miss by {fitted:.2g}, and a quarter of them by more than "
            f"{summary['rollout_upper_quartile']:.2g}. Never moving misses by {hold:.2g}, so the "
            f"limits are {hold / 2:.2g} and {EXPLAINED * hold:.2g}"
        )
    return (
        f"{reason}. The robot may feel a force that its model lacks, or the columns may be in "
        "another order or unit"
    )


def _summary(found: Identified) -> dict[str, Any]:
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
    """Returns the filter's pass over the held-out steps, with the fitted sensor noise."""
    predictor, variances, of_filter = (
        found.predictor,
        found.filtered.variances,
        found.filtered.guess,
    )
    if guess.delay == of_filter.delay and np.array_equal(
        guess.vector, found.freedom.allowed(of_filter.vector)
    ):
        return predictor.filtered(guess, found.pieces, variances)
    variances = variances._replace(model=np.full(predictor.size, 0.05))
    filtered = predictor.filtered(guess, found.pieces, variances)
    return kalman.settled(filtered, replace(predictor.sensors, most=variances.sensor), 8)
