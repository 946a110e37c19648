"""Logged motion, and the pieces of it that a fit works on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from carryover.arrays import Array

PIECE = 20
"""The most steps that a filter follows before it starts afresh from a reading."""


class Log(NamedTuple):
    """A row for each control step: the state as it was read, and the action sent in it."""

    states: Array
    actions: Array
    ages: Array
    """Rows since the episode began."""
    has_velocities: bool = True
    """If not, the velocities in `states` are differences of positions."""

    @property
    def steps(self) -> Array:
        """The rows whose next state is known."""
        return np.flatnonzero(self.ages[1:] > 0)

    def acting(self, rows: Array, delay: int, rest: Array) -> Array:
        """The actions that take effect in `rows`. Before an episode's first, that is `rest`."""
        sent = self.actions[np.maximum(rows - delay, 0)]
        return np.where(self.ages[rows, None] >= delay, sent, rest)


def joined(logs: Sequence[Log]) -> Log:
    states, actions, ages = (np.concatenate([log[i] for log in logs]) for i in range(3))
    return Log(states, actions, ages, all(log.has_velocities for log in logs))


def ages_of(starts: Array) -> Array:
    """From a mask of the rows that begin an episode."""
    rows = np.arange(len(starts))
    return np.asarray(rows - np.maximum.accumulate(rows * starts))


@dataclass(frozen=True)
class Pieces:
    """Stretches of successive steps of a log, one after the other."""

    rows: Array
    ages: Array
    """Steps since the stretch began."""

    def __len__(self) -> int:
        return len(self.rows)

    def first(self, count: int) -> "Pieces":
        return Pieces(self.rows[:count], self.ages[:count])

    def by_age(self) -> list[Array]:
        return [np.flatnonzero(self.ages == age) for age in range(self.ages.max() + 1)]


def pieces_from(log: Log, row: int) -> Pieces:
    steps = log.steps[log.steps >= row]
    return Pieces(steps, log.ages[steps] % PIECE)


def split(log: Log) -> tuple[Pieces, Pieces]:
    """The steps in shuffled pieces: those to fit, and a quarter that is held out."""
    steps = log.steps
    ages = log.ages[steps] % np.clip(len(steps) // 8, 1, PIECE)
    pieces = np.split(np.arange(len(steps)), np.flatnonzero(ages == 0)[1:])
    order = np.random.default_rng(0).permutation(len(pieces))
    usable, held_out = (
        np.concatenate([pieces[i] for i in chosen])
        for chosen in np.split(order, [len(pieces) * 3 // 4])
    )
    return Pieces(steps[usable], ages[usable]), Pieces(steps[held_out], ages[held_out])
