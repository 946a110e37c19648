"""From rows at the times of a real clock to rows that are one period apart."""

from typing import NamedTuple

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.fitting.logs.formats import RawTable
from carryover.fitting.logs.log import Log, ages_of
from carryover.fitting.tangent import difference, moved

LONGEST_PERIOD = 0.5
_LONGEST_GAP_ROWS, _LONGEST_GAP_SECONDS = 2.5, 0.03
"""A gap beyond both begins another episode. A shorter one is filled in."""
_STEADY = 0.02
_SAME_RATE = 1e-3


class Timed(NamedTuple):
    """A log whose rows were read at `times`. `period` is the usual time between two."""

    log: Log
    times: Array
    period: float


def timed(table: RawTable, log: Log, times: Array) -> Timed:
    """Gives a log its times. A step back in time starts an episode, and a repeat is dropped."""
    gaps, starts = np.diff(times, prepend=np.inf), log.ages == 0
    ahead = gaps[~starts & (gaps > 0)]
    if len(ahead) < 0.8 * (~starts & (gaps >= 0)).sum() or not len(ahead):
        message = "the time often stands still. Log it with more digits, or give --period"
        raise table.error(int(np.argmax(gaps == 0)), f"{message} and leave it out")
    if (usual := float(np.median(ahead))) > LONGEST_PERIOD:
        raise table.error(
            1,
            f"rows are {usual:.4g} s apart. Give the time in seconds, or end its column's name "
            "with its unit, as in `time_ms`, `time_us` or `time_ns`",
        )
    starts |= (gaps < 0) | (gaps > max(_LONGEST_GAP_ROWS * usual, _LONGEST_GAP_SECONDS))
    kept = np.flatnonzero(starts | (gaps > 0))
    inside = gaps[~starts & (gaps > 0)]
    counts = np.maximum(np.round(inside / usual), 1)
    period = inside.sum() / counts.sum()
    if is_steady := abs(inside / period - counts).max() < _STEADY:
        times = np.cumsum(np.where(starts, 1, np.round(gaps / period))) * period
    rows = Log(log.states[kept], log.actions[kept], ages_of(starts[kept]), log.has_velocities)
    rows = rows._replace(partial=~log.is_whole[kept], unread=log.unread)
    return Timed(rows, times[kept], float(period) if is_steady else nominal(usual, 0.025))


def nominal(period: float, tolerance: float = 0.01) -> float:
    """The round period or rate that a loop which runs at `period` was set to, if any."""
    guesses = (
        guess
        for digits in (1, 2)
        for guess in (float(f"{period:.{digits}g}"), 1 / float(f"{1 / period:.{digits}g}"))
    )
    return next((guess for guess in guesses if abs(guess / period - 1) < tolerance), period)


def resampled(model: mujoco.MjModel, rows: Timed, period: float) -> Log:
    """States are interpolated. An action is the mean of those that were held during its step."""
    log, times = rows.log, rows.times
    if abs(rows.period / period - 1) < _SAME_RATE:
        times = times * (period / rows.period)
    firsts = np.flatnonzero(log.ages == 0)
    places, actions = [], []
    for first, end in zip(firsts, [*firsts[1:], len(times)], strict=True):
        clock, sent = ((times[first:end] - times[first]) / period).round(6), log.actions[first:end]
        grid = np.arange(int(clock[-1]) + 2)
        places.append(np.interp(grid[:-1], clock, np.arange(first, end)))
        if np.array_equal(clock, grid[:-1]):
            actions.append(sent)
            continue
        edges = np.append(clock, grid[-1])
        impulses = np.vstack([0 * sent[0], (sent * np.diff(edges)[:, None]).cumsum(axis=0)])
        actions.append(np.diff([np.interp(grid, edges, each) for each in impulses.T]).T)
    at = np.concatenate(places)
    before, after, part = np.floor(at).astype(int), np.ceil(at).astype(int), at % 1
    states, between = log.states[before], part > 0
    ends = log.states[after[between]], states[between]
    states[between] = moved(model, ends[1], part[between, None] * difference(model, *ends))
    partial = times[after] - times[before] > 1.5 * max(period, rows.period)
    partial |= ~(log.is_whole[before] & log.is_whole[after])
    ages = np.concatenate([np.arange(len(each)) for each in places])
    return Log(states, np.concatenate(actions), ages, log.has_velocities, partial, log.unread)
