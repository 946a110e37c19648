"""Fitting the source simulator's parameters to transitions. Nothing here can reach the target."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from carryover.arrays import Array
from carryover.envs.parameters import Parameters
from carryover.transfer.worlds import Source

FIT_ROWS = 96
MAX_EVALUATIONS = 20
_PRIOR = 1e-3
"""A faint pull toward the source's values, which settles parameters that the data do not."""
_MISS = 10.0


class Observed(NamedTuple):
    states: Array
    actions: Array
    next_states: Array

    def rows(self, chosen: Array) -> "Observed":
        return Observed(*(column[chosen] for column in self))


class Identifier:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.parameters = Parameters(source.model)

    def residuals(self, vector: Array, data: Observed) -> Array:
        """Prediction errors, with each dimension in units of its usual change per step."""
        self.parameters.apply(vector, self._source.model)
        scale = np.sqrt(((data.next_states - data.states) ** 2).mean(axis=0)) + 1e-6
        errors = (self._source.predict(data.states, data.actions) - data.next_states) / scale
        return np.asarray(np.nan_to_num(errors, nan=_MISS))

    def errors(self, vector: Array, data: Observed) -> Array:
        """Per transition, the root mean square residual. About 1 is no better than no motion."""
        return np.asarray(np.sqrt((self.residuals(vector, data) ** 2).mean(axis=1)))

    def fit(
        self, start: Array, data: Observed, tolerance: float, steps: int, rng: np.random.Generator
    ) -> tuple[Array, float]:
        """The best parameters that `steps` simulator steps find, and their held-out error.

        The search starts from `start`, and again from random points while the error is too large.
        """
        limit, order = self._source.steps + steps, rng.permutation(len(data.states))
        held_out, usable = data.rows(order[::2][:200]), data.rows(order[1::2])
        best, lowest = start, float(self.errors(start, held_out).mean())
        sample = usable.rows(np.arange(min(FIT_ROWS, len(usable.states))))
        cost = len(sample.states) * (self.parameters.size + 1)
        guess = start
        while (affordable := (limit - self._source.steps - len(held_out.states)) // cost) > 1:
            found = self._descend(guess, sample, min(affordable, MAX_EVALUATIONS))
            if (error := float(self.errors(found, held_out).mean())) < lowest:
                best, lowest = found, error
            if lowest <= tolerance:
                break
            guess = (best + self.parameters.draw(2.0, rng)).clip(-3, 3)
        return best, lowest

    def _descend(self, start: Array, data: Observed, evaluations: int) -> Array:
        def residuals(vector: Array) -> Array:
            # Steps are taken from one, so that the differences and first trust region have a scale.
            actual = vector - 1 + start
            return np.concatenate([self.residuals(actual, data).ravel(), _PRIOR * actual])

        found = least_squares(
            residuals,
            np.ones_like(start),
            bounds=(-4 - start + 1, 4 - start + 1),
            loss="soft_l1",
            f_scale=0.1,
            diff_step=1e-4,
            xtol=1e-4,
            ftol=1e-3,
            max_nfev=evaluations,
        )
        return np.asarray(found.x - 1 + start)
