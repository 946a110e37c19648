"""Multiple shooting: Gauss-Newton steps on the errors of open-loop rollouts.

Real sensors are late and real friction is no formula's, and such flaws dominate the error of one
step. A rollout's error is dominated by what a policy will feel.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from carryover.arrays import Array
from carryover.fitting.candidates import causes, in_prior, sparse_step
from carryover.fitting.fit import MAX_DELAY
from carryover.fitting.predictor import Guess
from carryover.fitting.prior import Information
from carryover.fitting.rollouts import Rollouts, Windows, rms, typical
from carryover.shifts.physics import TENDON_FIELDS

_COMMON, _RARE = 0.25, 25.0
"""The fall in chi-square that a change must bring."""
_SELDOM_WRONG = ("offset", "range", "torque_limit", "gear", "stiffness")
READINGS = 4.0
"""The errors of one joint along a rollout are so alike that they count as this many."""
_TAILS = 4.0
"""The degrees of freedom of Student's t, under which a window with a push counts for little."""
_PRIOR = {"mass": 0.15, "gear": 0.25, "offset": 0.3, "centre_of_mass": 0.5, "kp": 0.5}
_PRIOR |= {"damping": 3.0, "friction_loss": 3.0, "armature": 3.0, "range": 3.0}
_PRIOR |= dict.fromkeys(TENDON_FIELDS, 3.0)
"""Standard deviations, in each parameter's unit. That of the others is 1."""
_VELOCITY_ERROR_RATIO = 5.0
"""The error of a start's velocity, per second, over that of a position."""
_STILL = 0.1
"""The least weight of a window. Any model with enough friction predicts standing still."""
_MASS_FACTOR = 3.0
_DELAY_UNIT, _LONGEST_DELAY = 0.02, 0.1
_STAGES = (0.2, 0.5, 1.0, 2.0, 2.0)
"""Shares of the horizon. Short rollouts have fewer local minima."""
_TIMES = 10
_NUDGE, _KICK = 1e-3, 0.1
_DAMPINGS = (0.0, 1e-3, 1e-2, 1e-1, 1.0, 10.0)
_REFINEMENTS = 6
_OVERSHOOT = 3.0
_FINAL_STEPS = 20_000
_TORQUE_LEAPS = -0.4 * np.arange(1, 11)


class Shot(NamedTuple):
    guess: Guess
    information: Information


class Shooting:
    """A fit by multiple shooting. It searches `amounts`: one for each cause, and then the delay."""

    def __init__(self, rollouts: Rollouts, horizon: int, steps: int) -> None:
        """`steps` is the approximate limit on the simulator steps of a whole fit."""
        self._rollouts, self._horizon, simulator = rollouts, horizon, rollouts.simulator
        self._physics, freedom = simulator.freedom.physics, simulator.freedom
        deviations = np.array([_PRIOR.get(name, 1.0) for name in self._physics.quantities])
        columns = causes(freedom)
        is_learned, is_used = in_prior(freedom, columns.shape[1]), columns.any(axis=0)
        unlearned = columns.shape[1] - freedom.directions.shape[1]
        columns[:, :unlearned] *= deviations[:, None]
        self._columns = np.pad(columns[:, is_used], (0, 1))
        self._columns[-1, -1] = _DELAY_UNIT / simulator.period
        self._singles = np.flatnonzero(freedom.free)
        self._deviations = deviations[self._singles]
        (low, high), is_mass = freedom.room, self._physics.quantities == "mass"
        is_mass &= np.isinf(high)
        self._low = np.append(np.where(is_mass, 1 / _MASS_FACTOR - 1, low), 0)
        self._high = np.append(
            np.where(is_mass, _MASS_FACTOR - 1, high),
            max(MAX_DELAY, _LONGEST_DELAY / simulator.period),
        )
        self._is_one_sided = (abs(self._columns.T) @ (self._low != 0)) == 0
        self.size = self._columns.shape[1]
        self.amounts, estimate = np.zeros((2, self.size))
        estimate[: len(self._singles)] = freedom.first_changes[self._singles] / self._deviations
        self._starts = [estimate, self.amounts] if estimate.any() else [self.amounts]
        is_rare = np.isin(self._physics.quantities, _SELDOM_WRONG)
        is_rare |= (self._physics.quantities == "centre_of_mass") & (
            abs(self._physics.source) < 1e-9
        )
        self._evidence = np.where(self._columns[:-1][is_rare].any(axis=0), _RARE, _COMMON)
        if freedom.prior:
            self._evidence[:-1] = np.where(is_learned[is_used], 0, _RARE)
        # A stage looks once at every cause, and then several times at those that it changed.
        self._rows = steps // (len(_STAGES) * (self.size + _REFINEMENTS * min(self.size, 30)))

    def fit(self, mask: Array) -> Shot:
        """Fits the rows of `mask` from the start, ignoring the amounts of any earlier fit.

        The first estimate may have mistaken a saturated motor for friction. So the first call also
        tries starting from the source model, and later calls keep the start that did better.
        """
        tried = []
        for start in self._starts:
            self.amounts = start.copy()
            guess = self.refine(mask, _STAGES[0], is_wary=False).guess
            errors = self._rollouts.errors(guess, self._windows, self._smoothing)
            tried.append((typical(errors), start, self.amounts))
        _, start, self.amounts = min(tried, key=lambda each: each[0])
        self._starts = [start]
        for share in _STAGES[1:-1]:
            self.refine(mask, share, is_wary=share > 1)
        return self.refine(mask)

    def finish(self, mean: Array) -> Shot:
        """Fits all rows, starting from the `mean` amounts of several folds' fits.

        The mean varies less than one fit, but is biased if a fold lacks important rows. So this
        returns whichever predicts best: the mean, the new fit, or the point halfway between them.
        """
        rollouts, self.amounts = self._rollouts, mean
        information = self.refine(every := rollouts.log.ages >= 0).information
        windows = rollouts.windows(every, self._horizon, max(self._horizon // 4, 1))
        windows = windows.at_most(_FINAL_STEPS)
        guesses = map(self.guess, np.linspace(mean, self.amounts, 3))
        best = min(guesses, key=lambda each: rms(rollouts.errors(each, windows, self._smoothing)))
        return Shot(best, information)

    def refine(self, mask: Array, share: float = _STAGES[-1], *, is_wary: bool = True) -> Shot:
        """Runs one stage of the fit, on rollouts whose length is `share` times the horizon.

        A `share` above 1 is reduced to 1 if the log has too few such rollouts. The first stages
        turn `is_wary` off, or they would mistake the source model's errors for external pushes.
        """
        length, self._mask, self._is_wary = max(round(share * self._horizon), 1), mask, is_wary
        windows = self._rollouts.windows(mask, length, max(length // 4, 1))
        if share > 1 and len(np.unique(windows.rows)) < mask.sum() / 2:
            return self.refine(mask, 1, is_wary=is_wary)
        information = self._stage(windows.at_most(max(self._rows, 4 * length)))
        return Shot(self.guess(self.amounts), information)

    def guess(self, amounts: Array) -> Guess:
        changes = (self._columns @ amounts).clip(self._low, self._high)
        return Guess(changes[:-1], float(changes[-1]))

    def _stage(self, windows: Windows) -> Information:
        self._windows, self._every = windows, max(windows.length // _TIMES, 1)
        self._smoothing = self._rollouts.best_smoothing(self.guess(self.amounts), windows)
        covered = len(np.unique(windows.rows))
        motion = np.sqrt((self._rollouts.holding(windows) ** 2).mean(axis=(1, 2)))[:, None] + 1e-9
        shares = (motion / np.sqrt(np.mean(motion**2))).clip(_STILL if self._is_wary else 1, 1)
        self._worth = READINGS * covered / self._horizon * shares / shares.sum()
        self._whitening = self._against_starts(self.guess(self.amounts))
        self._settle(self._errors(self.guess(self.amounts)))
        self._leap()
        free = np.ones(self.size, dtype=bool)
        slopes = self._slopes(free)
        gram, scatter = self._information(slopes)
        for _ in range(_REFINEMENTS):
            gain = self._descend(slopes, free)
            free = self.amounts != 0
            if gain < 1 or not free.any():
                break
            slopes = self._slopes(free)
        vector = self.guess(self.amounts).vector
        return Information(vector, gram, -vector, scatter)  # At the optimum, the prior's pull.

    def _errors(self, guess: Guess) -> Array:
        errors = self._rollouts.errors(guess, self._windows, self._smoothing, self._every)
        (axes, losses), flat = self._whitening, errors.reshape(len(errors), -1, 1)
        return np.reshape(flat - axes @ (losses * (axes.mT @ flat)), errors.shape)

    def _against_starts(self, guess: Guess) -> tuple[Array, Array]:
        """Returns a whitening that discounts errors which a wrong start velocity could explain.

        Else the windows in which the robot is unstable, such as a balancing one, would rule.
        """
        errors = partial(self._rollouts.errors, guess, self._windows, self._smoothing, self._every)
        kicks = _KICK * np.eye(self._physics.base.nv)
        effects = np.stack([errors(kick) - errors(-kick) for kick in kicks], axis=-1) / (2 * _KICK)
        effects = effects.reshape(len(effects), -1, len(kicks)) / np.sqrt(effects.shape[1])
        axes, sizes, _ = np.linalg.svd(effects, full_matrices=False)
        return axes, 1 - 1 / np.hypot(1, _VELOCITY_ERROR_RATIO * sizes[..., None])

    def _settle(self, errors: Array) -> None:
        """Stores the errors of the current amounts, and estimates each joint's scale for them."""
        self._here, squares = errors, (errors**2).mean(axis=1)
        variances = squares.mean(axis=0) + 1e-14
        for _ in range(10):
            terms = (_TAILS + 1) * squares / (_TAILS + squares / variances)
            variances = np.average(terms, axis=0, weights=self._worth[:, 0])
            # A joint that happens to be predicted well must not outweigh all others.
            variances = np.maximum(variances, variances.mean() / 10 + 1e-14)
        # That estimate gives way once a fifth of the windows have a push, and the median does not.
        shares = self._worth[:, 0]
        median = np.quantile(squares, 0.5, axis=0, weights=shares, method="inverted_cdf")
        most = 2 * np.maximum(median, median.mean() / 10) + 1e-14
        self._variances = variances = np.minimum(variances, most) if self._is_wary else variances
        weights = self._worth * (_TAILS + 1) / (_TAILS * variances + squares) / errors.shape[1]
        self._roots = np.sqrt(weights)[:, None]

    def _cost(self, amounts: Array, errors: Array) -> float:
        misfit = np.log1p((errors**2).mean(axis=1) / self._variances / _TAILS)
        prior = amounts @ amounts + self._evidence @ (amounts != 0)
        return float((_TAILS + 1) * (self._worth * misfit).sum() + prior)

    def _slopes(self, free: Array) -> Array:
        """Returns the errors' derivatives along each cause that is `free`."""
        here = (self._columns @ self.amounts).clip(self._low, self._high)
        slopes = []
        for column in self._columns.T[free]:
            nudge = -_NUDGE if (here + _NUDGE * column > self._high).any() else _NUDGE
            moved = here + nudge * column
            slopes.append((self._errors(Guess(moved[:-1], max(moved[-1], 0))) - self._here) / nudge)
        return np.stack(slopes, axis=-1)

    def _weighted(self, slopes: Array) -> tuple[Array, Array]:
        return slopes * self._roots[..., None], self._here * self._roots

    def _descend(self, slopes: Array, free: Array) -> float:
        """Takes one damped step in the `free` causes, and returns the fall in cost."""
        slopes, errors = self._weighted(slopes)
        flat, start = slopes.reshape(errors.size, -1), self.amounts[free]
        gram, gradient = flat.T @ flat, flat.T @ errors.ravel()
        rules = self._is_one_sided[free], self._evidence[free]
        before = self._cost(self.amounts, self._here)
        for damping in _DAMPINGS:
            amounts = np.zeros(self.size)
            amounts[free] = sparse_step(gram, gradient, start, damping, *rules)
            if gain := self._take(self._within_bounds(amounts), before):
                return gain
        return 0.0

    def _within_bounds(self, amounts: Array) -> Array:
        """Returns `amounts` with any excess over a bound taken off that parameter's own amount.

        Beyond a bound the gradient is zero, so the search could not come back.
        """
        wanted = self._columns @ amounts
        excess = wanted - wanted.clip(self._low, self._high)
        amounts[: len(self._singles)] -= excess[self._singles] / self._deviations
        amounts[-1] -= excess[-1] / self._columns[-1, -1]
        return np.where(abs(amounts) > 1e-12, amounts, 0)

    def _take(self, amounts: Array, before: float) -> float:
        errors = self._errors(self.guess(amounts))
        if (gain := before - self._cost(amounts, errors)) <= 0:
            return 0.0
        self.amounts = amounts
        self._settle(errors)
        return gain

    def _leap(self) -> None:
        """Tries other torque and joint limits, since one that is never reached gives no slope."""
        for at, values in self._leaps():
            tried = [np.where(np.arange(self.size) == at, value, self.amounts) for value in values]
            tried = [self._within_bounds(amounts) for amounts in tried]
            best = min(tried, key=lambda a: self._cost(a, self._errors(self.guess(a))))
            self._take(best, self._cost(self.amounts, self._here))

    def _leaps(self) -> Iterator[tuple[int, Array]]:
        physics, log = self._physics, self._rollouts.log
        quantities = physics.quantities[self._singles]
        limits = np.flatnonzero(quantities == "torque_limit")
        shared = np.flatnonzero(self._columns[self._singles[limits]].all(axis=0))
        if len(limits) and not self.amounts[shared].any():
            yield shared[-1], _TORQUE_LEAPS
        for at in np.flatnonzero((quantities == "range") & (self.amounts[: len(quantities)] == 0)):
            parameter = physics.parameters[self._singles[at]]
            joint, end = divmod(parameter.place, 2)
            outward = (2 * end - 1) * log.states[:, physics.base.jnt_qposadr[joint]]
            reached, margin = outward[self._mask].max(), parameter.unit / 50
            beyond = reached > (2 * end - 1) * parameter.source + margin
            if beyond or self._is_stopped(joint, 2 * end - 1, outward > reached - margin):
                ends = reached + np.array(
                    [-margin, 0, 3 * parameter.unit] if beyond else [-margin, 0]
                )
                changes = ((2 * end - 1) * ends - parameter.source) / parameter.unit
                yield int(at), changes / self._deviations[at]

    def _is_stopped(self, joint: int, sign: int, is_at_end: Array) -> bool:
        """Whether a joint stays at one end of its logged motion, where the model would go on.

        A stop there always helps long rollouts, as it caps their drift. So short ones must show it.
        """
        if np.mean(is_at_end[self._mask]) <= 0.02:
            return False
        rollouts, length = self._rollouts, max(round(_STAGES[0] * self._horizon), 1)
        windows = rollouts.windows(self._mask, length, max(length // 4, 1)).at_most(self._rows)
        touches = is_at_end[windows.rows + 1].any(axis=1)
        if touches.all() or not touches.any():
            return False
        errors = rollouts.errors(self.guess(self.amounts), windows, self._smoothing)
        outward = sign * errors[:, -1, self._physics.base.jnt_dofadr[joint] - rollouts.log.unread]
        return bool(outward[touches].mean() > _OVERSHOOT * abs(outward[~touches]).mean())

    def _information(self, slopes: Array) -> tuple[Array, Array]:
        """Returns the Gauss-Newton matrix, and the gradient's Newey-West covariance."""
        whole = np.zeros((*slopes.shape[:-1], self._physics.size))
        whole[..., self._singles] = slopes[..., : len(self._singles)] / self._deviations
        whole, errors = self._weighted(whole)
        terms = (whole * errors[..., None]).sum(axis=(1, 2))
        apart = abs(self._windows.firsts[:, None] - self._windows.firsts) / self._windows.length
        flat = whole.reshape(errors.size, -1)
        scatter = terms.T @ (1 - apart / 2).clip(0) @ terms
        return flat.T @ flat, scatter
