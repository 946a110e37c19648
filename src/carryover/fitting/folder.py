"""Making the files of a fit's folder."""

from dataclasses import replace
from typing import Any

import mujoco
import numpy as np
from safetensors.numpy import save

from carryover.arrays import Array
from carryover.fitting.identification import EXPLAINED, Identified, identify
from carryover.fitting.mjcf import bound_actions, fitted_mjcf
from carryover.fitting.predictor import EditableSimulator
from carryover.fitting.rollouts import Rollouts, typical
from carryover.fitting.stored import FIGURE, INFORMATION, MODEL, SUMMARY, summary_bytes
from carryover.fitting.subject import Subject
from carryover.fitting.summary import summary
from carryover.hashing import digest
from carryover.shifts.physics import Physics
from carryover.simulation.loading import timestep_for
from carryover.simulation.models import quiet, stop_profiling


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
        told = summary(found := _scored_on(model, found))
    assert information
    arrays = information._replace(vector=found.freedom.allowed(information.vector))._asdict()
    arrays |= {"units": physics.units, "free": found.freedom.free}
    files = {MODEL: model.encode(), FIGURE: motion_png(found), INFORMATION: save(arrays)}
    told["files"] = {name: digest(content) for name, content in files.items()}
    return files | {SUMMARY: summary_bytes(told)}


class _AsWritten(EditableSimulator):
    def apply(self, changes: Array) -> None:
        """The file has the changes already."""


def _scored_on(text: str, found: Identified) -> Identified:
    """`found` with the held-out errors of the MJCF file `text`.

    Cross-validated errors are of several models. They gain what the file adds to the last one's.
    """
    fitted, own, model = found.fitted, found.rollouts, mujoco.MjModel.from_xml_string(text)
    model.opt.timestep = timestep_for(own.simulator.period, model.opt.timestep)
    written = Rollouts(_AsWritten(own.simulator.freedom, model, own.simulator.period), own.log)
    of_model, of_file = (
        each.errors(fitted.guess, found.windows, fitted.smoothing) for each in (own, written)
    )
    scored = fitted._replace(errors=of_file + (fitted.errors - of_model))
    # A fit that found nothing better writes the source.
    is_source = np.array_equal(fitted.errors, found.source.errors)
    source = found.source._replace(errors=scored.errors) if is_source else found.source
    is_as_good = typical(of_file) <= 1.1 * typical(of_model) + 1e-3 * found.errors["hold"]
    is_within_noise = found.is_within_noise and is_as_good
    return replace(found, fitted=scored, source=source, is_within_noise=is_within_noise)


def doubts(told: dict[str, Any]) -> str:
    """Why a fit is not `explained`."""
    source, fitted, hold = (told["rollout_error"][name] for name in ("source", "fitted", "hold"))
    reason = f"its held-out rollouts miss by {fitted:.2g}, and the source's by only {source:.2g}"
    if fitted <= source:
        reason = (
            f"its held-out rollouts miss by {fitted:.2g}, and a quarter of them by more than "
            f"{told['rollout_upper_quartile']:.2g}. Never moving misses by {hold:.2g}, so the "
            f"limits are {hold / 2:.2g} and {EXPLAINED * hold:.2g}"
        )
    return (
        f"{reason}. The robot may feel a force that its model lacks, or the columns may be in "
        "another order or unit"
    )
