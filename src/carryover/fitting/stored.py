"""A fit's folder, read back for a simulator or for a prior."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.fitting.prior import Earlier, Information, Prior, learned_prior
from carryover.hashing import digest
from carryover.inputs.files import FitFolder
from carryover.shifts.physics import Physics
from carryover.shifts.settings import Fitted

FORMAT = 1
SUMMARY, MODEL, FIGURE, INFORMATION = "fit.json", "robot.xml", "fit.png", "information.safetensors"
FILES = (MODEL, FIGURE, INFORMATION, SUMMARY)


def summary_bytes(summary: dict[str, Any]) -> bytes:
    """The content of fit.json. Its last key is a `checksum` of the others, so an edit shows."""
    rest = {key: value for key, value in summary.items() if key != "checksum"}
    checksum = digest(json.dumps(rest).encode())
    return f"{json.dumps(rest | {'checksum': checksum}, indent=2)}\n".encode()


@dataclass(frozen=True)
class StoredFit:
    """A fit's folder in memory: `summary` is its fit.json, and `arrays` its information file.

    Parameters are matched by name, so it may be of another form of the robot, such as a fixed one.
    """

    summary: dict[str, Any]
    arrays: dict[str, Array]

    @classmethod
    def read(cls, folder: Path) -> "StoredFit":
        try:
            summary = json.loads((folder / SUMMARY).read_bytes())
            if summary["format"] > FORMAT:
                raise InputError(f"{folder} has format {summary['format']}. Upgrade carryover")
            arrays = {}
            if INFORMATION in summary["files"]:
                content = (folder / INFORMATION).read_bytes()
                if digest(content) != summary["files"][INFORMATION]:
                    raise InputError(f"{folder / INFORMATION} is damaged. Fit its logs again")
                arrays = load(content)
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
            raise InputError(f"{folder} is not a folder that `fit` wrote: {error!r}") from None
        return cls(summary, arrays)

    def vector(self, physics: Physics) -> Array:
        found = {
            n: each["fitted"] for n, each in self.summary["parameters"].items() if each["changed"]
        }
        values = np.array(
            [found.get(*pair) for pair in zip(physics.names, physics.source, strict=True)]
        )
        return physics.vector_of(values)

    def information(self, physics: Physics) -> Information:
        """Returns the stored `Information` in the parameters and units of `physics`.

        A parameter that was not free in the fit gets zero information.
        """
        names, stored = np.array(list(self.summary["parameters"])), self.arrays
        same = np.array(physics.names)[:, None] == names
        into = same * stored["free"] * physics.units[:, None] / stored["units"]
        back = same * stored["units"] / physics.units[:, None]
        gram, scatter = (into @ stored[name] @ into.T for name in ("gram", "scatter"))
        return Information(back @ stored["vector"], gram, into @ stored["gradient"], scatter)

    def as_earlier(self, physics: Physics, step: float) -> Earlier:
        summary, information = self.summary, self.information(physics) if self.arrays else None
        seconds = summary["action_delay"] * summary.get("control_period", step)
        return Earlier(self.vector(physics), information, seconds / step)

    def for_simulator(self, physics: Physics, period: float) -> Fitted:
        summary, model = self.summary, physics.base
        positions = np.array(summary["sensor_noise"]["qpos"])
        velocities = summary["sensor_noise"]["qvel"] or np.sqrt(2) * positions[-model.nv :] / period
        # A base that was clamped comes first in a state, and its sensors are unknown.
        noise = [
            np.pad(each, (max(size - len(each), 0), 0))[-size:]
            for each, size in ((positions, model.nq), (velocities, model.nv))
        ]
        share = summary["control_period"] / period
        return Fitted(
            changes=physics.named(self.vector(physics)),
            action_delay=round(share * summary["action_delay"], 6),
            velocity_delay=round(share * summary["velocity_delay"], 6),
            noise=tuple(np.concatenate(noise).tolist()),
        )


def prior_of(folders: Iterable[FitFolder], physics: Physics, step: float) -> Prior:
    fits = []
    for folder in (each.verified().parent for each in folders):
        fit = StoredFit.read(folder)
        if len(fit.summary["parameters"].keys() & physics.names) < physics.size / 2:
            raise InputError(f"{folder} is a fit of another robot. Leave it out", ("prior",))
        if not fit.summary["explained"]:
            raise InputError(f"the fit in {folder} is not `explained`. Leave it out", ("prior",))
        fits.append(fit.as_earlier(physics, step))
    return learned_prior(fits)
