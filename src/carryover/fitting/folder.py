"""Making the files of a fit's folder."""

from typing import Any

from safetensors.numpy import save

from carryover.fitting.identification import EXPLAINED, identify
from carryover.fitting.mjcf import bound_actions, fitted_mjcf
from carryover.fitting.stored import FIGURE, INFORMATION, MODEL, SUMMARY, summary_bytes
from carryover.fitting.subject import Subject
from carryover.fitting.summary import summary
from carryover.hashing import digest
from carryover.simulation.models import quiet, stop_profiling


def fit_files(subject: Subject) -> dict[str, bytes]:
    from carryover.fitting.figure import motion_png

    stop_profiling()
    with quiet():
        found, spec = identify(subject), subject.spec.copy()
        told, physics, information = summary(found), found.freedom.physics, found.fitted.information
        bound_actions(spec, found.predictor.log)
        model = fitted_mjcf(spec, physics, found.fitted.guess.vector, subject.period)
    assert information
    arrays = information._replace(vector=found.freedom.allowed(information.vector))._asdict()
    arrays |= {"units": physics.units, "free": found.freedom.free}
    files = {MODEL: model.encode(), FIGURE: motion_png(found), INFORMATION: save(arrays)}
    told["files"] = {name: digest(content) for name, content in files.items()}
    return files | {SUMMARY: summary_bytes(told)}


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
