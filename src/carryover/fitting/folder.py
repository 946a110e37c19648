"""A fit's folder: making its files, and reading them for a simulator."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.fitting.identification import EXPLAINED, identify
from carryover.fitting.mjcf import bound_actions, fitted_mjcf
from carryover.fitting.subject import Subject
from carryover.fitting.summary import FORMAT, summary
from carryover.fitting.uncertainty import Information
from carryover.hashing import digest
from carryover.shifts.physics import Physics
from carryover.shifts.settings import Fitted
from carryover.simulation.models import quiet, stop_profiling

SUMMARY, MODEL, FIGURE, INFORMATION = "fit.json", "robot.xml", "fit.png", "information.safetensors"
FILES = (MODEL, FIGURE, INFORMATION, SUMMARY)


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
    return files | {SUMMARY: f"{json.dumps(told, indent=2)}\n".encode()}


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


@dataclass(frozen=True)
class StoredFit:
    """It may be of another form of a robot, such as a clamped one: parameters go by name."""

    told: dict[str, Any]
    arrays: dict[str, Array]

    @classmethod
    def read(cls, folder: Path) -> "StoredFit":
        try:
            told = json.loads((folder / SUMMARY).read_bytes())
            if told["format"] > FORMAT:
                raise InputError(f"{folder} has format {told['format']}. Upgrade carryover")
            arrays = {}
            if INFORMATION in told["files"]:
                if (
                    digest(content := (folder / INFORMATION).read_bytes())
                    != told["files"][INFORMATION]
                ):
                    raise InputError(f"{folder / INFORMATION} is damaged. Fit its logs again")
                arrays = load(content)
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
            raise InputError(f"{folder} is not a folder that `fit` wrote: {error!r}") from None
        return cls(told, arrays)

    def vector(self, physics: Physics) -> Array:
        found = {
            n: each["fitted"] for n, each in self.told["parameters"].items() if each["changed"]
        }
        values = np.array(
            [found.get(*pair) for pair in zip(physics.names, physics.source, strict=True)]
        )
        return physics.vector_of(values)

    def information(self, physics: Physics) -> Information:
        """What the fit did not look at has none."""
        names, stored = np.array(list(self.told["parameters"])), self.arrays
        same = np.array(physics.names)[:, None] == names
        into = same * stored["free"] * physics.units[:, None] / stored["units"]
        back = same * stored["units"] / physics.units[:, None]
        gram, scatter = (into @ stored[name] @ into.T for name in ("gram", "scatter"))
        return Information(back @ stored["vector"], gram, into @ stored["gradient"], scatter)

    def for_simulator(self, physics: Physics, period: float) -> Fitted:
        told, model = self.told, physics.base
        positions = np.array(told["sensor_noise"]["qpos"])
        velocities = told["sensor_noise"]["qvel"] or np.sqrt(2) * positions[-model.nv :] / period
        # A base that was clamped comes first in a state, and its sensors are unknown.
        noise = [
            np.pad(each, (max(size - len(each), 0), 0))[-size:]
            for each, size in ((positions, model.nq), (velocities, model.nv))
        ]
        share = told["control_period"] / period
        return Fitted(
            changes=physics.named(self.vector(physics)),
            action_delay=round(share * told["action_delay"], 6),
            velocity_delay=round(share * told["velocity_delay"], 6),
            noise=tuple(np.concatenate(noise).tolist()),
        )
