"""The whole fit: two estimators, and held-out rollouts that choose between them and the source."""

import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.fitting.candidates import EVIDENCE
from carryover.fitting.fit import HELD_OUT_ROWS, Fit, fit, misfit
from carryover.fitting.freedom import ROLLOUTS_ONLY, Freedom
from carryover.fitting.inverse_dynamics import first_estimate
from carryover.fitting.logs.log import Log, Pieces, split
from carryover.fitting.predictor import EditableSimulator, Guess, Predictor
from carryover.fitting.prior import Information
from carryover.fitting.rollouts import Rollouts, Windows, folds, horizon_of, rms, typical
from carryover.fitting.shooting import Shooting
from carryover.fitting.subject import Subject
from carryover.shifts.motors import servos
from carryover.shifts.physics import Physics
from carryover.shifts.speed import lift_exceeded
from carryover.simulation.loading import timestep_for
from carryover.simulation.metered import Meter

EXPLAINED = 0.15
"""The share of the error of never moving that three quarters of the rollouts must be within."""
OVERWHELMING = 3.0
"""Gravity or geometry changes if that divides the held-out error by this."""
_WORK = 27_000_000
"""Physics steps times degrees of freedom for each estimator: some twenty seconds."""
_EXACT = 1e-5
_NOISE_MARGIN, _ROUNDING = 2.0, 0.005
_CLEARLY = 2.0
_SCORED_STEPS, _MOST_STEPS = 20_000, 1_500_000


class Candidate(NamedTuple):
    """A candidate model and its errors. `guess.vector` is a whole `Physics` vector."""

    guess: Guess
    information: Information | None
    smoothing: int
    errors: Array
    """The position errors of held-out rollouts."""


@dataclass(frozen=True)
class Identified:
    subject: Subject
    freedom: Freedom
    """What the winning estimator was allowed to change."""
    fitted: Candidate
    source: Candidate
    rollouts: Rollouts
    windows: Windows
    """The windows of the log on which the candidates were scored."""
    predictor: Predictor
    pieces: Pieces
    """The steps that the filter-error fit held out."""
    filtered: Fit
    is_within_noise: bool

    @property
    def errors(self) -> dict[str, float]:
        errors = self.source.errors, self.fitted.errors, self.rollouts.holding(self.windows)
        return dict(zip(("source", "fitted", "hold"), map(rms, errors), strict=True))

    @property
    def is_explained(self) -> bool:
        source, fitted, hold = self.errors.values()
        is_close = self.upper_quartile <= EXPLAINED * hold and fitted <= hold / 2
        return fitted <= source and (self.is_within_noise or is_close)

    @property
    def upper_quartile(self) -> float:
        """The 75th percentile of the rollouts' errors. Unlike an RMS, it ignores a few pushes."""
        return float(np.quantile([rms(each) for each in self.fitted.errors], 0.75))


def identify(subject: Subject) -> Identified:
    model, step = copy.copy(subject.model), subject.step
    model.opt.timestep = timestep_for(step, model.opt.timestep)
    log = subject.recordings.log(model, step)
    lift_exceeded(model, log.states[:, model.nq :])
    freedom = _freedom(subject, model, log)
    plain = EditableSimulator(Freedom.of(physics := freedom.physics), model, step)
    judge = _Judge(plain, log)
    simulator, windows = EditableSimulator(freedom, model, step), judge.held_out[0]
    own, filtered, is_within_noise = _by_filter(simulator, judge)
    best = judge.candidate(own, filtered.guess, filtered.information)
    if not is_within_noise:
        margin = OVERWHELMING if _changes_known(freedom, filtered) else _CLEARLY
        is_good = rms(best.errors) < rms(judge.rollouts.holding(windows)) / 4
        if shot := _by_shooting(simulator, judge, margin * best.errors if is_good else None):
            own, best, windows = shot
    unchanged = Guess(np.zeros(physics.size), 0)
    source = judge.candidate(plain, unchanged, None, windows)
    if rms(best.errors) >= rms(source.errors):
        unbiased = replace(own, freedom=replace(own.freedom, prior=None))
        best = judge.candidate(unbiased, unchanged, best.information, windows)
    rollouts = judge.rollouts
    if subject.tests:
        rollouts = Rollouts(plain, test := subject.tests.log(model, step))
        horizon = horizon_of(test, step)
        windows = rollouts.windows(test.ages >= 0, horizon, max(horizon // 2, 1))
        windows = windows.at_most(_SCORED_STEPS)
        best, source = (
            each._replace(errors=rollouts.errors(each.guess, windows, each.smoothing))
            for each in (best, source)
        )
        is_within_noise &= _is_noise(rollouts, windows, best, filtered.noise)
    held = judge.predictor, judge.pieces, filtered, is_within_noise
    return Identified(subject, own.freedom, best, source, rollouts, windows, *held)


def _freedom(subject: Subject, model: mujoco.MjModel, log: Log) -> Freedom:
    """Returns the fit's `Freedom`, with a first estimate of armature and friction if needed."""
    physics, horizon = Physics(model), horizon_of(log, subject.step)
    rollouts = Rollouts(
        EditableSimulator(Freedom.of(physics, subject.settings), model, subject.step), log
    )
    if not (found := first_estimate(rollouts, ~folds(log, horizon)[0], horizon)):
        return subject.freedom(physics)
    physics = physics.in_units(found.units)
    return replace(subject.freedom(physics), estimate=physics.vector_of(found.values))


class _Judge:
    """Divides a log's rows into folds, and scores candidates on rows held out from their fit."""

    def __init__(self, simulator: EditableSimulator, log: Log) -> None:
        self.rollouts, self.predictor = Rollouts(simulator, log), Predictor(simulator, log)
        self.horizon = horizon_of(log, simulator.period)
        self.folds, stride = folds(log, self.horizon), max(self.horizon // 4, 1)
        self.pieces = split(log, self.folds[0])[1].first(HELD_OUT_ROWS)
        self._used, *self.held_out = (
            self.rollouts.windows(mask, self.horizon, stride).at_most(_SCORED_STEPS)
            for mask in (~self.folds[0], *self.folds)
        )

    def candidate(
        self,
        simulator: EditableSimulator,
        guess: Guess,
        information: Information | None,
        windows: Windows | None = None,
    ) -> Candidate:
        guess = guess._replace(vector=simulator.freedom.allowed(guess.vector))
        smoothing = self.rollouts.best_smoothing(guess, self._used)
        errors = self.rollouts.errors(guess, windows or self.held_out[0], smoothing)
        return Candidate(guess, information, smoothing, errors)

    def lead(self, one: Candidate, other: Candidate, sensors: Fit) -> float:
        """Returns how much better `one` predicts the held-out steps than `other`, in chi-square."""
        ours, theirs = (
            misfit(self.predictor.filtered(each.guess, self.pieces, sensors.variances).whitened)
            for each in (one, other)
        )
        return theirs - ours


def _by_shooting(
    simulator: EditableSimulator, judge: _Judge, to_beat: Array | None
) -> tuple[EditableSimulator, Candidate, Windows] | None:
    """Fits all rows by multiple shooting, and cross-validates on as many folds as steps allow.

    Returns None if the errors on the first fold are clearly larger than `to_beat`.
    """
    physics, spent = simulator.physics, Meter()
    # Dry friction makes each joint a constraint, and many constraints cost more than their number.
    steps = int(_steps(simulator) / max(simulator.model.nv / 6, 1))
    # A servo's gear would only repeat its gains.
    repeats = (physics.quantities == "gear") & np.isin(physics.places, servos(simulator.model))
    own = replace(simulator.without(simulator.freedom.known | repeats), charge=spent.charge)
    search = Shooting(Rollouts(own, judge.rollouts.log), judge.horizon, min(steps, _MOST_STEPS))
    errors: list[Array] = []
    amounts = []
    for mask, windows in zip(judge.folds, judge.held_out, strict=True):
        errors.append(judge.candidate(own, *search.fit(~mask), windows).errors)
        amounts.append(search.amounts)
        if to_beat is not None and all(size(errors[0]) > size(to_beat) for size in (rms, typical)):
            return None
        if spent.steps * (1 + 1 / len(errors)) > min(steps, 3 * _MOST_STEPS):
            break
    whole = judge.candidate(own, *search.finish(np.mean(amounts, axis=0)))
    firsts = np.concatenate([windows.firsts for windows in judge.held_out[: len(errors)]])
    order = np.argsort(firsts)
    scored = whole._replace(errors=np.concatenate(errors)[order])
    return own, scored, Windows(firsts[order], judge.horizon)


def _by_filter(simulator: EditableSimulator, judge: _Judge) -> tuple[EditableSimulator, Fit, bool]:
    """Runs the filter-error fit.

    Returns its simulator, the fit, and whether sensor noise accounts for all of its error.
    """
    steps, log = int(np.clip(_steps(simulator), 200_000, 600_000)), judge.rollouts.log

    def attempt(own: EditableSimulator) -> tuple[Fit, Candidate]:
        found = fit(Predictor(own, log), steps, _EXACT, is_held_out=judge.folds[0])
        return found, judge.candidate(own, found.guess, None)

    own = simulator.without(np.isin(simulator.physics.quantities, ROLLOUTS_ONLY))
    found, candidate = attempt(own)
    if own.freedom.prior:
        # The robot may be from outside the family.
        other, rival = attempt(unbiased := replace(own, freedom=replace(own.freedom, prior=None)))
        if judge.lead(rival, candidate, other) > EVIDENCE / 4:
            own, found, candidate = unbiased, other, rival
    is_noise = _is_noise(judge.rollouts, judge.held_out[0], candidate, found.noise)
    is_within_noise = found.errors.is_explained and is_noise
    if _changes_known(own.freedom, found) and (is_within_noise or found.errors.error < 10 * _EXACT):
        # A pendulum's gravity, for one, acts just as its mass and length do.
        other, rival = attempt(physical := own.without(own.freedom.known))
        is_exact = other.errors.error < 10 * _EXACT
        if is_exact or (
            judge.lead(candidate, rival, found) < 4 * EVIDENCE and other.errors.is_explained
        ):
            return physical, other, is_within_noise
    return own, found, is_within_noise


def _is_noise(rollouts: Rollouts, windows: Windows, candidate: Candidate, noise: Array) -> bool:
    floor = rollouts.of_noise(candidate.guess, windows, candidate.smoothing, noise)
    allowed = _NOISE_MARGIN * typical(floor) + _ROUNDING * typical(rollouts.holding(windows))
    return typical(candidate.errors) <= allowed


def _changes_known(freedom: Freedom, found: Fit) -> bool:
    return bool((found.guess.vector * freedom.known).any())


def _steps(simulator: EditableSimulator) -> int:
    """Returns a budget of simulator steps that takes about the same time on any small robot."""
    model = simulator.model
    stages = 4 if model.opt.integrator == mujoco.mjtIntegrator.mjINT_RK4 else 1
    return int(_WORK // (round(simulator.period / model.opt.timestep) * stages * model.nv))
