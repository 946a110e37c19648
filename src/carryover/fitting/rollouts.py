"""Open-loop rollouts of a simulator along windows of a log."""

from typing import NamedTuple

import numpy as np

from carryover.arrays import Array
from carryover.fitting.logs.log import Log
from carryover.fitting.predictor import EditableSimulator, Guess
from carryover.fitting.tangent import difference, moved

HORIZON = 0.5
"""The seconds of a rollout that is scored."""
MISS = 10.0
"""The error of a simulation that diverges, in radians or metres."""
_SMOOTHED = 0.025
"""Velocities from positions look this many seconds to either side."""


class Windows(NamedTuple):
    firsts: Array
    length: int

    @property
    def rows(self) -> Array:
        return self.firsts[:, None] + np.arange(self.length)

    def at_most(self, steps: int) -> "Windows":
        """Returns evenly spread windows that have at most `steps` steps in total."""
        count = int(np.clip(steps // self.length, 1, len(self.firsts)))
        chosen = np.linspace(0, len(self.firsts) - 1, count).round().astype(int)
        return Windows(self.firsts[chosen], self.length)


def horizon_of(log: Log, period: float) -> int:
    """Returns a rollout's length in steps: `HORIZON` seconds, or less if the log is too short."""
    lengths = np.diff(np.flatnonzero(np.append(log.ages, 0) == 0)) - 1
    usual = np.quantile(lengths.repeat(lengths), 0.5)
    return int(max(min(round(HORIZON / period), len(log.steps) // 8, usual // 2), 1))


def folds(log: Log, horizon: int) -> list[Array]:
    """Splits the rows into five masks, each with both calm and lively stretches."""
    length = int(np.clip(len(log.ages) // 20, horizon + 1, 2 * horizon + 1))
    stretches = np.cumsum(log.ages % length == 0) - 1
    speeds = abs(log.states[:, (log.states.shape[1] + 1) // 2 :]).sum(axis=1)
    sizes, motion = np.bincount(stretches), np.bincount(stretches, speeds)
    usable = np.flatnonzero((sizes > horizon) & (np.bincount(stretches, log.is_whole) > 0))
    ranked = usable[np.argsort((motion / sizes)[usable], kind="stable")]
    return [np.isin(stretches, ranked[k::5]) for k in (2, 0, 4, 1, 3) if k < len(ranked)]


class Rollouts:
    """Simulates windows of a log, and compares them with the logged positions.

    An error is simulated minus logged, in metres and radians.
    """

    def __init__(self, simulator: EditableSimulator, log: Log) -> None:
        self.simulator, self.log, self._rests = simulator, log, simulator.rests(log)
        self._reach = max(round(_SMOOTHED / simulator.period), 1)
        self._left = np.flatnonzero(np.append(log.ages[1:], 0) == 0)
        self._left = self._left[np.cumsum(log.ages == 0) - 1] - np.arange(len(log.ages))
        self.smoothings = sorted({0, 1, self._reach} if log.has_velocities else {1, self._reach})
        """The ways to get a start's velocities: as logged, or from that many rows to each side."""

    def windows(self, mask: Array, length: int, stride: int) -> Windows:
        """Returns windows of `length` steps, `stride` apart, inside `mask` and one episode."""
        inside = np.convolve(mask, np.ones(length, dtype=int))[length - 1 :] == length
        fits = inside & (self._left >= length) & self.log.is_whole
        # The actions before an episode's first row are unknown, and so are the positions.
        settled = fits & (self.log.ages >= self._reach)
        firsts = np.flatnonzero(settled if settled.any() else fits)
        ages = np.arange(len(firsts))
        ages -= np.maximum.accumulate(ages * (np.diff(firsts, prepend=-2) > stride))
        return Windows(firsts[ages % stride == 0], length)

    def starts(self, firsts: Array, smoothing: int) -> Array:
        """Returns the states in the rows `firsts`. `smoothing` takes velocities from positions."""
        log, model = self.log, self.simulator.model
        states = log.states[firsts]
        if smoothing:
            reach = np.minimum(np.minimum(log.ages, self._left)[firsts], smoothing)
            total, weight = np.zeros((len(firsts), model.nv)), np.zeros(len(firsts))
            for away in range(1, smoothing + 1):
                at = np.flatnonzero(reach >= away)
                ends = log.states[firsts[at] + away], log.states[firsts[at] - away]
                total[at] += away * difference(model, *ends)[:, : model.nv]
                weight[at] += 2 * away**2 * self.simulator.period
            speeds = states[:, model.nq + log.unread :]
            speeds[weight > 0] = total[weight > 0, log.unread :] / weight[weight > 0, None]
        return states

    def paths(
        self, guess: Guess, windows: Windows, smoothing: int, kick: Array | float = 0
    ) -> Array:
        """Returns the simulated states along each window. `kick` is added to its first velocity."""
        self.simulator.apply(guess.vector)
        actions = self.log.acting(windows.rows, guess.delay, self._rests)
        starts = self.starts(windows.firsts, smoothing)
        starts[:, self.simulator.model.nq :] += kick
        return self.simulator.paths(starts, actions)

    def errors(
        self,
        guess: Guess,
        windows: Windows,
        smoothing: int,
        every: int = 1,
        kick: Array | float = 0,
    ) -> Array:
        """Returns position errors, as (windows, times, positions), at each `every`-th step."""
        times = slice((windows.length - 1) % every, None, every)
        return self._minus_log(
            self.paths(guess, windows, smoothing, kick)[:, times], windows.rows[:, times]
        )

    def holding(self, windows: Windows) -> Array:
        """Returns the errors of a baseline which predicts that the robot never moves."""
        still = self.log.states[windows.firsts, None].repeat(windows.length, axis=1)
        return self._minus_log(still, windows.rows)

    def best_smoothing(self, guess: Guess, windows: Windows) -> int:
        return min(self.smoothings, key=lambda way: typical(self.errors(guess, windows, way)))

    def of_noise(self, guess: Guess, windows: Windows, smoothing: int, noise: Array) -> Array:
        """Returns the errors that sensor noise alone would cause, if `guess` were exactly right.

        `noise` holds the standard deviations.
        """
        model, lead = self.simulator.model, max(smoothing, int(np.ceil(guess.delay)), 1)
        longer = Windows(np.maximum(windows.firsts - lead, 0), lead + windows.length + 1)
        longer = longer._replace(firsts=longer.firsts.clip(max=len(self.log.ages) - longer.length))
        states = self.paths(guess, longer, smoothing).reshape(-1, model.nq + model.nv)
        draws = np.random.default_rng(0).standard_normal((len(states), len(noise)))
        actions = self.log.actions[(longer.rows + 1).ravel().clip(max=len(self.log.ages) - 1)]
        ages = np.arange(len(states)) % longer.length
        made = Log(moved(model, np.nan_to_num(states), noise * draws), actions, ages)
        again = Windows(np.flatnonzero(ages == lead), windows.length)
        twin = Rollouts(self.simulator, made._replace(unread=self.log.unread))
        return twin.errors(guess, again, smoothing)

    def _minus_log(self, paths: Array, rows: Array) -> Array:
        model, flat = self.simulator.model, paths.reshape(-1, paths.shape[-1])
        errors = difference(model, flat, self.log.states[rows.ravel() + 1])
        errors = errors[:, self.log.unread : model.nv].reshape(*rows.shape, -1)
        return np.asarray(np.nan_to_num(errors, nan=MISS).clip(-MISS, MISS))


def rms(errors: Array) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def typical(errors: Array) -> float:
    """Returns a robust mean of the windows' RMS errors: the squared mean of their square roots."""
    return float(np.mean(np.mean(errors**2, axis=(1, 2)) ** 0.25) ** 2)
