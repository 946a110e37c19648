"""Logged motion, and the pieces of it that a fit works on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from carryover.arrays import Array

PIECE = 20
"""The most steps that a filter follows before it starts afresh from a reading."""
_RESTING = 0.05
"""A robot rests in a piece that has less than this share of the liveliest piece's motion."""


class Log(NamedTuple):
    """Motion that was recorded on a robot, with one row for each control step.

    Attributes:
        states: The measured `qpos` followed by `qvel`, as (rows, nq + nv).
        actions: The action that was sent in each state, as (rows, action size).
        ages: The number of steps since each row's episode began, as (rows,).
        has_velocities: False if the log had no velocities. The velocities in `states` are then
            computed from differences of positions.
        partial: Booleans of shape (rows,), or None. True marks an unreliable row, whose values were
            missing or clipped. The fit does not start a prediction from such a row.
        unread: The number of leading `qpos` columns that were not logged. For example, it is 1 if
            the log lacks only a cheetah's x position. The fit ignores errors in these columns.
    """

    states: Array
    actions: Array
    ages: Array
    has_velocities: bool = True
    partial: Array | None = None
    unread: int = 0

    @property
    def is_whole(self) -> Array:
        return np.ones(len(self.ages), dtype=bool) if self.partial is None else ~self.partial

    @property
    def steps(self) -> Array:
        """The rows whose own state and next state are known."""
        return np.flatnonzero((self.ages[1:] > 0) & self.is_whole[1:] & self.is_whole[:-1])

    def acting(self, rows: Array, delay: float, rest: Array) -> Array:
        """Returns the actions that take effect in `rows`, after a `delay` that is counted in rows.

        Until an episode's first action arrives, `rest` is used.
        """
        if part := delay % 1:
            early, late = (self.acting(rows, delay // 1 + more, rest) for more in (0, 1))
            return np.asarray(early + part * (late - early))
        sent = self.actions[np.maximum(rows - int(delay), 0)]
        return np.where(self.ages[rows, None] >= delay, sent, rest[rows])


def joined(logs: Sequence[Log]) -> Log:
    states, actions, ages = map(np.concatenate, zip(*(log[:3] for log in logs), strict=True))
    has_velocities = all(log.has_velocities for log in logs)
    partial = ~np.concatenate([log.is_whole for log in logs])
    return Log(states, actions, ages, has_velocities, partial, max(log.unread for log in logs))


def ages_of(starts: Array) -> Array:
    """Returns each row's steps since its episode began. `starts` is True where one begins."""
    rows = np.arange(len(starts))
    return np.asarray(rows - np.maximum.accumulate(rows * starts))


@dataclass(frozen=True)
class Pieces:
    """Short segments of consecutive log rows, concatenated."""

    rows: Array
    ages: Array
    """Steps since the stretch began."""

    def __len__(self) -> int:
        return len(self.rows)

    def first(self, count: int) -> "Pieces":
        return Pieces(self.rows[:count], self.ages[:count])

    def by_age(self) -> list[Array]:
        return [np.flatnonzero(self.ages == age) for age in range(self.ages.max() + 1)]


def pieces_of(steps: Array, length: int = PIECE) -> Pieces:
    return Pieces(steps, ages_of(np.diff(steps, prepend=-2) > 1) % length)


def shuffled(pieces: Pieces) -> list[Pieces]:
    places = np.split(np.arange(len(pieces)), np.flatnonzero(pieces.ages == 0)[1:])
    order = np.random.default_rng(0).permutation(len(places))
    return [Pieces(pieces.rows[places[i]], pieces.ages[places[i]]) for i in order]


def _moving_first(log: Log, pieces: list[Pieces]) -> list[Pieces]:
    """Puts the pieces in which the robot rests last, since a search reads only the first ones.

    A robot at rest shows its weight, but not how much of that weight is mass and how much gravity.
    """
    changes = abs(np.diff(log.states, axis=0)).mean(axis=1)
    motion = np.array([np.median(changes[each.rows]) if len(each) else 0 for each in pieces])
    return [pieces[i] for i in np.argsort(motion < _RESTING * motion.max(), kind="stable")]


def split(log: Log, is_held_out: Array | None = None) -> tuple[Pieces, Pieces]:
    """Splits the log's steps into shuffled pieces: (those to fit, those held out).

    Without the mask `is_held_out`, a quarter of the pieces is held out.
    """
    steps = log.steps
    length = int(np.clip(len(steps) // 8, 1, PIECE))
    if is_held_out is None:
        every = shuffled(pieces_of(steps, length))
        both = every[: len(every) * 3 // 4], every[len(every) * 3 // 4 :]
    else:
        held = is_held_out[steps]
        both = shuffled(pieces_of(steps[~held], length)), shuffled(pieces_of(steps[held], length))
    usable, held_out = (
        Pieces(*(np.concatenate([getattr(p, name) for p in some]) for name in ("rows", "ages")))
        for some in (_moving_first(log, each) for each in both)
    )
    return usable, held_out
