"""A simulator's predictions of a log, for any parameters and delay."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.fitting import kalman
from carryover.fitting.freedom import Freedom
from carryover.fitting.kalman import Filtered, Variances, sensors_of
from carryover.fitting.logs.log import Log, Pieces
from carryover.fitting.tangent import difference, moved
from carryover.shifts.physics import Physics
from carryover.simulation.batched import Stepper
from carryover.simulation.holding import resting_controls

MISS = 10.0
"""The error of a simulation that diverges."""
NOISE_MARGIN = 1.5
TOLERANCE = 0.005
"""The error beyond the noise's that a log may keep, and still count as explained."""
_SETTLING = 3
"""The steps that a filter needs to find velocities that were not logged."""
_NUDGE = 1e-5


@dataclass(frozen=True)
class EditableSimulator:
    """A simulator whose `model` a fit edits. `charge(n)` is called to count each n steps."""

    freedom: Freedom
    model: mujoco.MjModel
    period: float
    charge: Callable[[int], None] = lambda steps: None

    @property
    def physics(self) -> Physics:
        return self.freedom.physics

    def rests(self, log: Log) -> Array:
        """Returns for each row the action that holds the robot still at its episode's start."""
        model, is_first = self.physics.base, log.ages == 0
        controls = resting_controls(model, log.states[is_first, : model.nq])
        low, high = model.actuator_ctrlrange.T
        allowed = np.where(low < high, controls.clip(low, high), controls)
        return np.asarray(allowed[np.cumsum(is_first) - 1])

    def without(self, fixed: Array) -> "EditableSimulator":
        return replace(self, freedom=self.freedom.without(fixed))

    def apply(self, changes: Array) -> None:
        self.physics.apply(self.freedom.allowed(changes), self.model)

    def paths(self, states: Array, actions: Array) -> Array:
        """The states after each of the actions, as (robots, steps, ...)."""
        self.charge(actions.shape[0] * actions.shape[1])
        return self._stepper.paths(self.model, states, actions)

    @cached_property
    def _stepper(self) -> Stepper:
        return Stepper(self.model, self.period)


class Guess(NamedTuple):
    """A candidate fit: `vector` has changes for `Freedom.allowed`, and `delay` counts rows."""

    vector: Array
    delay: float


class Errors(NamedTuple):
    """RMS errors of one-step predictions. Predicting no motion scores about 1."""

    error: float
    noise: float
    """The error that the sensors' noise alone would cause."""

    @property
    def unexplained(self) -> float:
        return max(self.error - NOISE_MARGIN * self.noise, 0.0)

    @property
    def is_explained(self) -> bool:
        return self.unexplained <= TOLERANCE


class Predictor:
    """Predicts a log one step ahead. `steps` counts the simulator steps that it has taken."""

    def __init__(self, simulator: EditableSimulator, log: Log) -> None:
        self.simulator, self.log, self.steps = simulator, log, 0
        self.size: int = 2 * simulator.model.nv
        self.observed = self.size if log.has_velocities else self.size // 2
        self.sensors = sensors_of(log, simulator.model, simulator.period)
        self._rests = simulator.rests(log)

    def step(self, guess: Guess, pieces: Pieces) -> kalman.Step:
        """Returns the one-step function of `guess`. It is valid until the model is next edited."""
        simulator, scale = self.simulator, self.sensors.scale
        model, rest = simulator.model, self._rests
        simulator.apply(guess.vector)
        states, actions = self.log.states, self.log.acting(pieces.rows, guess.delay, rest)

        def step(at: Array, offsets: Array) -> Array:
            self.steps += len(at)
            rows = pieces.rows[at]
            after = simulator.paths(moved(model, states[rows], offsets * scale), actions[at, None])
            errors = difference(model, after[:, 0], states[rows + 1]) / scale
            errors[:, : self.log.unread] = 0
            return np.asarray(np.nan_to_num(errors, nan=MISS).clip(-MISS, MISS))

        return step

    def after(self, guess: Guess, pieces: Pieces, origins: Array | None = None) -> Array:
        """Returns each step's prediction error, starting from its reading plus any `origins`."""
        origins = np.zeros((len(pieces), self.size)) if origins is None else origins
        return self.step(guess, pieces)(np.arange(len(pieces)), origins)

    def filtered(self, guess: Guess, pieces: Pieces, variances: Variances) -> Filtered:
        return kalman.linearise(self.step(guess, pieces), pieces, variances, self.observed)

    def slopes(self, guess: Guess, filtered: Filtered, here: Array, directions: Array) -> Array:
        """Returns the whitened errors' slopes along `directions`. `here` is `after(guess)`."""
        where = filtered.pieces, filtered.linear.origin
        low, high = self.simulator.freedom.room
        start = guess.vector.clip(low, high)
        changes = np.zeros((*here.shape, directions.shape[1]))
        for column in np.flatnonzero(directions.any(axis=0)):
            direction = directions[:, column]
            nudge = -_NUDGE if (start + _NUDGE * direction > high).any() else _NUDGE
            nudged = Guess(start + nudge * direction, guess.delay)
            changes[..., column] = (self.after(nudged, *where) - here) / nudge
        return filtered.response(changes)

    def plain_error(self, guess: Guess, pieces: Pieces) -> float:
        """Returns the one-step error from unfiltered readings, which includes their noise."""
        return _size(self.after(guess, pieces))

    def error(self, filtered: Filtered) -> float:
        return self._counted(filtered.pieces, filtered.errors)

    def errors(self, filtered: Filtered) -> Errors:
        pieces, exact = filtered.pieces, filtered.variances._replace(model=np.zeros(self.size))
        floor = kalman.run(pieces, filtered.linear, exact, self.observed, surprise=np.inf)
        draws = np.random.default_rng(0).standard_normal((len(pieces), self.size, 8))
        noise = np.linalg.solve(floor.whitening, draws)
        return Errors(self.error(filtered), self._counted(pieces, noise))

    def _counted(self, pieces: Pieces, errors: Array) -> float:
        settling = min(_SETTLING, pieces.ages.max()) if self.observed < self.size else 0
        return _size(errors[pieces.ages >= settling, : self.observed])


def _size(errors: Array) -> float:
    return float(np.sqrt((errors**2).mean(axis=1)).mean())
