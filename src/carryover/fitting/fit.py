"""The filter-error fit, within a number of simulator steps. It is exact on simulated logs."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from carryover.arrays import Array
from carryover.fitting import kalman
from carryover.fitting.candidates import EVIDENCE, causes, in_prior, rescaled, sparse_step
from carryover.fitting.kalman import Filtered, Variances
from carryover.fitting.logs.log import Pieces, split
from carryover.fitting.predictor import Errors, Guess, Predictor
from carryover.fitting.prior import Information

FIRST_ROWS = 120
"""A search begins on this many rows, and takes four times as many whenever it stalls."""
HELD_OUT_ROWS = 500
_LEAST_ROUNDS = 6
_LEAST_READINGS = 128
"""Fewer could not give the evidence for a change."""
_BROAD_ROUNDS = 2
_PROGRESS = 0.7
"""Noise is allowed for once a round leaves more than this share of the error."""
MAX_DELAY = 10
_DAMPINGS = (0.0, 1e-4, 1e-3, 1e-2, 1e-1, 1.0)
_LEAPS = (-0.3, -0.1, 0.1, 0.3)
_DOUBLINGS = 3
_TRIALS = len(_DAMPINGS) + _DOUBLINGS
_REFINEMENTS = 4


class Fit(NamedTuple):
    amounts: Array
    """How much of each of the `causes` the fit applies."""
    guess: Guess
    variances: Variances
    noise: Array
    """The deviation of the readings, with an entry for each velocity twice."""
    information: Information | None
    errors: Errors
    """The one-step errors on held-out rows."""


def fit(
    predictor: Predictor,
    steps: int,
    aim: float,
    start: tuple[Array, int] | None = None,
    is_held_out: Array | None = None,
) -> Fit:
    """Fits the log within `steps` simulator steps, or until the one-step error is below `aim`.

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
    is_noisy = errors.noise > max(aim, 1e-4)
    noise = _noise(predictor, search.variances) if is_noisy else np.zeros(predictor.size)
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
    """Returns the errors of `guess` on as many `pieces` as `steps` simulator steps allow.

    The error is infinite if `steps` is too small for any.
    """
    if not len(pieces := pieces.first(max(steps, 0))):
        return Errors(np.inf, 0.0)
    plain = Errors(predictor.plain_error(guess, pieces), 0.0)
    affordable = pieces.first((steps - len(pieces)) // (2 * predictor.size))
    if plain.error <= aim or not len(affordable):
        return plain
    return predictor.errors(predictor.filtered(guess, affordable, variances))


class Search:
    """Gauss-Newton steps on the filter's errors, which change as few parameters as they can.

    `amounts` has an entry for each of the `causes`, with a standard normal prior.
    """

    def __init__(self, predictor: Predictor) -> None:
        self.predictor, physics = predictor, predictor.simulator.physics
        freedom = predictor.simulator.freedom
        self.causes = causes(freedom)
        self._is_one_sided = (abs(self.causes.T) @ (freedom.room[0] != 0)) == 0
        self.amounts = np.zeros(self.causes.shape[1])
        self.amounts[: physics.size] = freedom.first_changes
        self.delay = round(freedom.prior.delay if freedom.prior else 0)
        self._has_prior, self._has_estimate = bool(freedom.prior), freedom.estimate is not None
        self._evidence = np.where(in_prior(freedom, len(self.amounts)), 1e-9, EVIDENCE)
        self.sensors, self._is_new = predictor.sensors, True
        self.variances = Variances(
            *np.outer([kalman.LEAST_VARIANCE, 0.05], np.ones(predictor.size))
        )
        self.error = np.inf
        self.information: Information | None = None
        heights = (physics.quantities == "position") & (physics.places % 3 == 2)
        heights &= physics.base.body_parentid[physics.places // 3 * heights] == 0
        self._heights = np.flatnonzero(heights & freedom.free)
        self.broad = np.ones(len(self.amounts), dtype=bool)
        """The causes that change the whole robot or a whole limb."""
        self.broad[: physics.size] = heights | np.isin(
            physics.quantities, ("gravity", "grip", "gear")
        )
        self._gear_cost = 1
        if self._has_estimate:
            # A weaker motor can mimic armature and friction, which files get wrong far more often.
            is_gear, self._gear_cost = self.causes[physics.quantities == "gear"].any(axis=0), 2
            self._evidence[is_gear] *= self._gear_cost
            self.broad &= ~is_gear

    @property
    def guess(self) -> Guess:
        return Guess(self.causes @ self.amounts, self.delay)

    @property
    def cost_per_row(self) -> int:
        """The simulator steps that a `round` takes per row, not counting its refinements."""
        leaps = MAX_DELAY + 2 + len(self._heights) * len(_LEAPS)
        return 2 * self.predictor.size + int(self.causes.any(axis=0).sum()) + leaps + _TRIALS + 3

    def follow(self, pieces: Pieces) -> Filtered:
        """Filter the pieces with the present guess, and update the variances."""
        start = self.variances
        if self._is_new:
            start, self._is_new = start._replace(sensor=self.sensors.most / 2), False
        filtered = self.predictor.filtered(self.guess, pieces, start)
        return self._settled(filtered, 8)

    def assume(self, is_noisy: bool) -> None:
        """Sets whether the sensors may be noisy. If not, all error counts against the model."""
        most, seen = self.predictor.sensors.most.copy(), self.predictor.observed
        if not is_noisy:
            most[:seen] = np.minimum(most[:seen], kalman.LEAST_VARIANCE)
        self.sensors = replace(self.sensors, most=most)
        self._is_new = True

    def inform(self, pieces: Pieces) -> Information | None:
        filtered = self.follow(pieces)
        self._survey(filtered, self.predictor.after(self.guess, pieces, filtered.linear.origin))
        return self.information

    def _survey(self, filtered: Filtered, here: Array) -> Array:
        """Returns the whitened errors' derivatives for every parameter, and sets `information`."""
        singles = self.causes[:, : len(self.causes)]
        slopes = self.predictor.slopes(self.guess, filtered, here, singles)
        errors = filtered.whitened
        terms = (slopes * (_weights(errors)[:, None] * errors)[..., None]).sum(axis=1)
        equations = _normal_equations(slopes, errors)
        self.information = Information(self.guess.vector, *equations, terms.T @ terms)
        return slopes

    def round(self, pieces: Pieces, limit: int, is_broad: bool) -> float:
        """Runs one round of the search, and returns the decrease in chi-square.

        It tries all causes, or the broad ones if `is_broad`, then refines those that changed. The
        refinements stop before the predictor has taken `limit` steps.
        """
        predictor, filtered = self.predictor, self.follow(pieces)
        here = predictor.after(self.guess, pieces, filtered.linear.origin)
        filtered, here, total = self._choose_delay(filtered, here)
        filtered, here, gain = self._leap(filtered, here)
        total += gain
        if is_broad:
            free = self.broad | (self.amounts != 0)
            slopes = predictor.slopes(self.guess, filtered, here, self.causes[:, free])
        else:
            free = np.ones(len(self.amounts), dtype=bool)
            slopes = self._survey(filtered, here) @ self.causes
        for _ in range(_REFINEMENTS):
            filtered, here, gain = self._descend(filtered, here, slopes, free)
            total, free = total + gain, (self.amounts != 0) | (self.broad & is_broad)
            cost = len(pieces) * (free.sum() + _TRIALS + 2)
            if gain < EVIDENCE or not free.any() or predictor.steps + cost > limit:
                break
            slopes = predictor.slopes(self.guess, filtered, here, self.causes[:, free])
        self._simplify(filtered, here)
        return total

    def _simplify(self, filtered: Filtered, here: Array) -> None:
        physics = self.predictor.simulator.physics
        amounts = rescaled(physics, self.causes, self.amounts, self._gear_cost)
        if amounts is not self.amounts and not self._has_prior:
            cost = self._try(amounts, filtered, here)[0] - self._prior(amounts)
            if cost < misfit(filtered.whitened) + EVIDENCE:
                self.amounts = amounts

    def _choose_delay(self, filtered: Filtered, here: Array) -> tuple[Filtered, Array, float]:
        """Picks the best action delay. Each is tried at its best motor strength, of either sign.

        Else a long one would win on a heavy or rewired robot, as it hides or reverses the actions.
        """
        where, vector = (filtered.pieces, filtered.linear.origin), self.guess.vector
        delays = (*range(MAX_DELAY + 1), len(self.predictor.log.ages))
        afters = np.stack([self.predictor.after(Guess(vector, d), *where) for d in delays], axis=-1)
        changes = filtered.response(afters - here[..., None])
        unmoved = filtered.whitened + changes[..., -1]
        effects = changes[..., :-1] - changes[..., -1:]
        gram, gradient = _normal_equations(effects, unmoved)
        strengths = (-gradient / (gram.diagonal() + 1e-12)).clip(-4, 4)
        costs = [
            min(misfit(unmoved + strength * effect), misfit(unmoved + effect))
            for strength, effect in zip(strengths, np.moveaxis(effects, -1, 0), strict=True)
        ]
        if self._has_estimate and self.amounts.any():
            # Armature makes a joint answer late too, so each delay gets its own best amounts.
            changed = self.causes[:, self.amounts != 0]
            slopes = self.predictor.slopes(self.guess, filtered, here, changed)
            refitted = [_refitted(unmoved + each, slopes) for each in np.moveaxis(effects, -1, 0)]
            costs = list(map(min, costs, refitted))
        best = int(np.argmin(costs))
        if (gain := costs[self.delay] - costs[best]) < EVIDENCE:
            return filtered, here, 0.0
        self.delay = best
        return self._moved(filtered, afters[..., best] - here), afters[..., best], gain

    def _leap(self, filtered: Filtered, here: Array) -> tuple[Filtered, Array, float]:
        """Tries other heights of the base, since a foot above the floor gives no gradient."""
        before = lowest = misfit(filtered.whitened) + self._prior(self.amounts)
        start, best = self.amounts, here
        for height, leap in product(self._heights, _LEAPS):
            amounts = start + leap * (np.arange(len(start)) == height)
            cost, after = self._try(amounts, filtered, here)
            if cost < min(lowest, before - EVIDENCE):
                self.amounts, lowest, best = amounts, cost, after
        if best is not here:
            filtered = self._moved(filtered, best - here)
        return filtered, best, before - lowest

    def _descend(
        self, filtered: Filtered, here: Array, slopes: Array, free: Array
    ) -> tuple[Filtered, Array, float]:
        """Takes one Gauss-Newton step in the `free` causes, with more damping until it helps."""
        errors, start = filtered.whitened, self.amounts[free]
        gram, gradient = _normal_equations(slopes, errors)
        rules = self._is_one_sided[free], self._evidence[free]
        before = misfit(errors) + self._prior(self.amounts)
        for damping in _DAMPINGS:
            amounts = np.zeros_like(self.amounts)
            amounts[free] = sparse_step(gram, gradient, start, damping, *rules)
            if np.array_equal(amounts, self.amounts):
                break
            cost, after = self._try(amounts, filtered, here)
            if cost < before:
                # Kinks make the slopes noisy, which shortens the steps along a valley.
                for _ in range(_DOUBLINGS):
                    further = (2 * amounts - self.amounts) * (amounts != 0)
                    if (tried := self._try(further, filtered, here))[0] >= cost:
                        break
                    amounts, (cost, after) = further, tried
                self.amounts = amounts
                return self._moved(filtered, after - here), after, before - cost
        return filtered, here, 0.0

    def _try(self, amounts: Array, filtered: Filtered, here: Array) -> tuple[float, Array]:
        guess = Guess(self.causes @ amounts, self.delay)
        after = self.predictor.after(guess, filtered.pieces, filtered.linear.origin)
        change = filtered.response((after - here)[..., None])[..., 0]
        return misfit(filtered.whitened + change) + self._prior(amounts), after

    def _prior(self, amounts: Array) -> float:
        return float(amounts @ amounts + self._evidence @ (amounts != 0))

    def _moved(self, filtered: Filtered, change: Array) -> Filtered:
        linear = filtered.linear._replace(mean=filtered.linear.mean + change)
        again = kalman.run(filtered.pieces, linear, filtered.variances, filtered.observed)
        return self._settled(again, 3)

    def _settled(self, filtered: Filtered, passes: int) -> Filtered:
        filtered = kalman.settled(filtered, self.sensors, passes)
        self.variances, self.error = filtered.variances, self.predictor.error(filtered)
        return filtered


def _weights(errors: Array) -> Array:
    """Returns each step's weight under Student's t, so that a large error counts for less."""
    return np.asarray(2 / (1 + (errors**2).mean(axis=1)))


def _normal_equations(slopes: Array, errors: Array) -> tuple[Array, Array]:
    root = np.sqrt(_weights(errors))[:, None]
    flat = (root[..., None] * slopes).reshape(errors.size, -1)
    return flat.T @ flat, flat.T @ (root * errors).ravel()


def _refitted(errors: Array, slopes: Array) -> float:
    """The misfit after one Gauss-Newton step."""
    gram, gradient = _normal_equations(slopes, errors)
    return misfit(errors - slopes @ np.linalg.solve(gram + np.eye(len(gram)), gradient))


def misfit(errors: Array) -> float:
    return float(2 * errors.shape[1] * np.log1p((errors**2).mean(axis=1)).sum())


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
        """Whether the guess also predicts further rows, which may show another contact."""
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
