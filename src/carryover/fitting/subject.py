"""The robot that a fit is of: its model, and its logs at one rate."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mujoco

from carryover.errors import InputError
from carryover.fitting.freedom import Freedom
from carryover.fitting.logs.clocks import nominal
from carryover.fitting.logs.log import Log
from carryover.fitting.logs.reading import Layout, Recordings, read_logs
from carryover.fitting.settings import FitSettings
from carryover.fitting.stored import prior_of
from carryover.shifts.applying import shifted_by
from carryover.shifts.blueprint import Blueprint, compiled, write_values
from carryover.shifts.physics import Physics
from carryover.shifts.settings import Robot
from carryover.shifts.speed import lift_exceeded, speed_limits
from carryover.simulation.checks.state import missing_state
from carryover.simulation.loading import load_spec, with_hardware
from carryover.simulation.locomotion import LOCOMOTION
from carryover.simulation.making import make_unshifted, origin_of
from carryover.simulation.models import has_hidden_state, quiet


@dataclass(frozen=True)
class Subject:
    """What a fit works on: a robot's `spec`, its compiled `model`, and its logs."""

    spec: mujoco.MjSpec
    model: mujoco.MjModel
    period: float
    """The control period."""
    recordings: Recordings
    tests: Recordings | None
    settings: FitSettings

    @property
    def step(self) -> float:
        """The seconds between the rows that are fitted: the log's own, unless it is very fast."""
        logged = self.recordings.period
        if abs(logged / self.period - 1) < 1e-3:
            return self.period
        return max(logged, min(float(self.model.opt.timestep), self.period))

    def freedom(self, physics: Physics) -> Freedom:
        freedom, earlier = Freedom.of(physics, self.settings), self.settings.prior
        return freedom.toward(prior_of(earlier, physics, self.step)) if earlier else freedom

    def lifted_limits(self) -> list[str]:
        """A warning for each speed limit that the fit lifts, as the logs exceed it."""
        if not speed_limits(model := copy.copy(self.model)):
            return []
        return lift_exceeded(model, self.recordings.log(model, self.step).states[:, model.nq :])

    @property
    def log(self) -> Log:
        """The logs, resampled at the control period."""
        return self.recordings.log(self.model, self.period)


def subject_of(source: Robot | Path, logs: Sequence[Path], settings: FitSettings) -> Subject:
    """Loads the model of `source`, which is a robot or a model's file, and reads its logs."""
    spec, model, period = model_of(source, settings)
    runner = None
    if isinstance(source, Robot) and not (source.kwargs or source.registered_by):
        runner = LOCOMOTION.get(source.name)
    recordings = read_logs(logs, layout := Layout(model, period, settings.columns, runner))
    tests = [file.verified() for file in settings.test]
    scored = read_logs(tests, layout) if tests else None
    return Subject(spec, model, period or nominal(recordings.period), recordings, scored, settings)


def model_of(
    source: Robot | Path, settings: FitSettings
) -> tuple[mujoco.MjSpec, mujoco.MjModel, float | None]:
    """Returns the spec, the model, and the control period or None if only the logs have it."""
    period = settings.period
    with quiet():
        if isinstance(source, Path):
            spec = load_spec(source, settings)
            blueprint = Blueprint(spec, model := compiled(spec))
            if has_hidden_state(model):
                raise InputError(
                    f"{source} has state beyond positions and velocities, such as an actuator's "
                    "delay or activation, which no log shows. Replace its `actuators` in --settings"
                )
        else:
            if reason := missing_state(source, source):
                raise InputError(f"no simulator can be fitted to a log of this robot: {reason}")
            inner: Any = make_unshifted(source).unwrapped
            blueprint, period = Blueprint(origin_of(inner), inner.model), period or inner.dt
            model = shifted_by(blueprint, source.shifts)
        write_values(model, spec := blueprint.spec)
        if isinstance(source, Robot) and (settings.actuators or settings.base):
            model = with_hardware(spec, settings).compile()
    return spec, model, period
