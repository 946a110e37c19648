"""The filter-error fit, within a number of simulator steps. It is exact on simulated logs."""

from typing import NamedTuple

import numpy as np

from carryover.arrays import Array
from carryover.fitting.kalman import Variances
from carryover.fitting.logs.log import Pieces, split
from carryover.fitting.predictor import Errors, Guess, Predictor
from carryover.fitting.prior import Information
from carryover.fitting.search import Search
from carryover.fitting.selection import EVIDENCE

FIRST_ROWS = 120
"""A search begins on this many rows, and takes four times as many whenever it stalls."""
HELD_OUT_ROWS = 500
_LEAST_ROUNDS = 6
_LEAST_READINGS = 128
"""Fewer could not give the evidence for a change."""
_BROAD_ROUNDS = 2
_PROGRESS = 0.7
"""Noise is allowed for once a round leaves more than this share of the error."""


class Fit(NamedTuple):
    amounts: Array
    """Of each of the `causes`."""
    guess: Guess
    variances: Variances
    noise: Array
    """The deviation of the readings, with an entry for each velocity twice."""
    information: Information | None
    errors: Errors
    """On held-out rows."""


def fit(
    predictor: Predictor,
    steps: int,
    aim: float,
    start: tuple[Array, int] | None = None,
    is_held_out: Array | None = None,
) -> Fit:
    """It stops once the readings, as they are, are predicted with an error below `aim`.

    `start` is an earlier fit's amounts and delay.
    """
    search = Search(predictor)
    if start:
        search.amounts, search.delay = start
    usable, held_out = split(predictor.log, is_held_out)
    per_error = 2 * predictor.size + 1
    held_out = held_out.first(min(HELD_OUT_ROWS, max(steps // (8 * per_error), 8), steps))
    limit = predictor.steps + steps - per_error * len(held_out)
    information = _search(search, usable, limit, aim)
    left = limit + per_error * len(held_out) - predictor.steps
    errors = judge(predictor, search.guess, search.variances, held_out, left, aim)
    noise = _noise(predictor, search.variances) * (errors.noise > max(aim, 1e-4))
    return Fit(search.amounts, search.guess, search.variances, noise, information, errors)


def _noise(predictor: Predictor, variances: Variances) -> Array:
    model, period = predictor.simulator.model, predictor.simulator.period
    noise = np.sqrt(variances.sensor) * predictor.sensors.scale
    if not predictor.log.has_velocities:
        noise[model.nv :] = np.sqrt(2) * noise[: model.nv] / period
    return np.asarray(noise)


def judge(
    predictor: Predictor, guess: Guess, variances: Variances, pieces: Pieces, steps: int, aim: float
) -> Errors:
    """The errors on as many of the pieces as `steps` allow. They are infinite if that is none."""
    if not len(pieces := pieces.first(max(steps, 0))):
        return Errors(np.inf, 0.0)
    plain = Errors(predictor.plain_error(guess, pieces), 0.0)
    affordable = pieces.first((steps - len(pieces)) // (2 * predictor.size))
    if plain.error <= aim or not len(affordable):
        return plain
    return predictor.errors(predictor.filtered(guess, affordable, variances))


def _search(search: Search, usable: Pieces, limit: int, aim: float) -> Information | None:
    predictor = search.predictor

    def affordable(rounds: float) -> int:
        return min(
            len(usable), max(int((limit - predictor.steps) / rounds), 0) // search.cost_per_row
        )

    fewest = min(_LEAST_READINGS // predictor.observed, affordable(1.5))
    pieces = usable.first(min(FIRST_ROWS, max(affordable(_LEAST_ROUNDS), fewest)))
    if len(pieces) < 2:
        return None

    def holds() -> bool:
        """On more rows too, which may show a contact that the first ones lack."""
        return predictor.plain_error(search.guess, usable.first(affordable(0.05) or 1)) <= 3 * aim

    if predictor.plain_error(search.guess, pieces) <= aim and holds():
        search.assume(is_noisy=False)
        return search.inform(pieces)
    is_noisy = not predictor.errors(search.follow(pieces)).unexplained
    search.assume(is_noisy)
    rounds = 0
    while affordable(1) >= len(pieces):
        is_broad, rounds, before = rounds < _BROAD_ROUNDS, rounds + 1, search.error
        gain = search.round(pieces, limit, is_broad)
        if search.error <= aim:
            more = min(4 * len(pieces), affordable(2))
            if more <= len(pieces) or not predictor.log.has_velocities or holds():
                break
            pieces, search.error = usable.first(more), np.inf
        elif is_broad:
            rounds += gain < len(pieces)
        elif not is_noisy:
            if is_noisy := search.error > _PROGRESS * before:
                search.assume(is_noisy)
        elif gain < max(EVIDENCE, len(pieces)):
            if (more := min(4 * len(pieces), affordable(1.5))) > 1.3 * len(pieces):
                pieces = usable.first(more)
            elif gain < max(EVIDENCE, len(pieces) / 4):
                return search.information
    if search.error > aim and not is_noisy:
        search.assume(is_noisy=True)
    return search.inform(pieces) if affordable(1) >= len(pieces) else search.information
