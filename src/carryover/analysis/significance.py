"""Whether a lead is more than chance, when there are few seeds and some may fail to learn.

If one seed in five fails, a third of all five-seed studies see no failure, and their t intervals
are too narrow. So a lead must hold even if one of the winner's seeds had failed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import stdtr, stdtrit

from carryover.analysis.intervals import Interval, t_interval
from carryover.arrays import Array

POWER = 0.8
_COUNTS = np.unique(np.geomspace(2, 10_000, 200).round())


@dataclass(frozen=True)
class Lead:
    """One value per seed, whose mean a claim puts above 0.

    `at_stake` is how far a value falls if that seed of the method fails to learn, and
    `rival_at_stake` how far it rises if the rival's does. `unit` makes tasks comparable.
    """

    values: Array
    at_stake: float = 0.0
    rival_at_stake: float = 0.0
    unit: float = 1.0

    def __neg__(self) -> "Lead":
        return Lead(-self.values, self.rival_at_stake, self.at_stake, self.unit)

    def __str__(self) -> str:
        return str(self.interval)

    @property
    def interval(self) -> Interval:
        """The t interval, with each end moved out by what one failed seed would change."""
        plain, seeds = t_interval(self.values), len(self.values)
        low, high = plain.low - self.at_stake / seeds, plain.high + self.rival_at_stake / seeds
        return replace(plain, low=low, high=high)

    @property
    def p_value(self) -> float:
        """Of the one-sided test that goes with `interval`."""
        if (seeds := len(self.values)) < 2:
            return 1.0
        margin = float(self.values.mean()) - self.at_stake / seeds
        if not (error := float(self.values.std(ddof=1)) / math.sqrt(seeds)):
            return float(margin <= 0)
        return float(stdtr(seeds - 1, -margin / error))

    def seeds_needed(self, tail: float) -> float:
        """The seeds that bring `p_value` below `tail` with the chance `POWER`, or infinity.

        It takes this sample's mean and deviation for the true ones.
        """
        if len(self.values) < 2:
            return math.inf
        needed = self.at_stake / _COUNTS + self.values.std(ddof=1) * _detectable(tail)
        enough = _COUNTS[(self.values.mean() > needed) & (len(self.values) < _COUNTS)]
        return float(enough.min(initial=math.inf))


@cache
def _detectable(tail: float) -> Array:
    """For each number of seeds, the least mean that a t test finds, in deviations."""
    quantiles = stdtrit(_COUNTS - 1, 1 - tail) + stdtrit(_COUNTS - 1, POWER)
    return np.asarray(quantiles / np.sqrt(_COUNTS))


def pooled(leads: Sequence[Lead]) -> Lead:
    """Each seed's mean over tasks. Tasks share a seed's source policy, so seeds stay the unit.

    What is at stake is one failed run among all of them.
    """
    values = np.mean([lead.values / lead.unit for lead in leads], axis=0)
    stakes = np.mean([np.divide([x.at_stake, x.rival_at_stake], x.unit) for x in leads], axis=0)
    return Lead(values, *map(float, stakes / len(leads)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false finding among them is bounded (Holm 1979)."""
    order = np.argsort(p_values, kind="stable")
    scaled = np.asarray(p_values, dtype=float)[order] * np.arange(len(order), 0, -1)
    return list(np.maximum.accumulate(scaled).clip(max=1)[np.argsort(order)].tolist())
