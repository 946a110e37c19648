"""Whether a lead is more than chance, when there are few seeds and some may fail to learn.

If one seed in five fails, a third of all five-seed studies see no failure, and their t intervals
are too narrow. So a lead must hold even if one of the winner's seeds had failed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from carryover.analysis.intervals import Interval, summed_means, t_interval, welch_interval
from carryover.arrays import Array

POWER = 0.8
_COUNTS = np.unique(np.geomspace(2, 10_000, 200).round())


@dataclass(frozen=True)
class Lead:
    """One value per seed, whose mean a claim puts above 0.

    `at_stake` is how far a value falls if that seed of the method fails to learn, and
    `rival_at_stake` how far it rises if the rival's does. `unit` makes tasks comparable.
    An unpaired lead adds the means of the independent samples in `apart`.
    """

    values: Array
    at_stake: float = 0.0
    rival_at_stake: float = 0.0
    unit: float = 1.0
    apart: tuple[Array, ...] = ()

    def __neg__(self) -> "Lead":
        apart = tuple(-each for each in self.apart)
        return Lead(-self.values, self.rival_at_stake, self.at_stake, self.unit, apart)

    @property
    def samples(self) -> tuple[Array, ...]:
        return self.values, *self.apart

    def __str__(self) -> str:
        return str(self.interval)

    @property
    def interval(self) -> Interval:
        """The t interval, with each end moved out by what one failed seed would change."""
        plain = welch_interval(self.samples) if self.apart else t_interval(self.values)
        seeds = len(self.values)
        low, high = plain.low - self.at_stake / seeds, plain.high + self.rival_at_stake / seeds
        return replace(plain, low=low, high=high)

    @property
    def p_value(self) -> float:
        """The p-value of the one-sided test that the lead is above 0. It agrees with `interval`."""
        mean, error, freedom = summed_means(self.samples)
        if math.isnan(error):
            return 1.0
        margin = mean - self.at_stake / len(self.values)
        return float(stdtr(freedom, -margin / error) if error else margin <= 0)

    def seeds_needed(self, tail: float) -> float:
        """The seeds that bring `p_value` below `tail` with the chance `POWER`, or infinity.

        It takes the samples' means and deviations for the true ones. Each needs that many seeds.
        """
        if (seeds := min(map(len, self.samples))) < 2:
            return math.inf
        deviation = math.sqrt(sum(each.var(ddof=1) for each in self.samples))
        needed = self.at_stake / _COUNTS + deviation * _detectable(tail)
        enough = _COUNTS[(summed_means(self.samples)[0] > needed) & (seeds < _COUNTS)]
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
    samples = []
    for side in zip(*([each / x.unit for each in x.samples] for x in leads), strict=True):
        # External curves may have more seeds on some tasks than on others.
        for count in dict.fromkeys(map(len, side)):
            samples.append(
                np.sum([each for each in side if len(each) == count], axis=0) / len(leads)
            )
    stakes = [
        np.divide([x.at_stake, x.rival_at_stake], x.unit) * (len(samples[0]) / len(x.values))
        for x in leads
    ]
    ours, theirs = map(float, np.mean(stakes, axis=0) / len(leads))
    return Lead(samples[0], ours, theirs, apart=tuple(samples[1:]))


def regret_saved(larger: "pd.Series[float]", smaller: "pd.Series[float]") -> Lead:
    """Returns `larger - smaller` as a lead. Both are regrets, indexed by seed."""
    unit = max(abs(larger.mean()), abs(smaller.mean()))
    return Lead((larger - smaller).to_numpy(float), unit=unit or 1)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false finding among them is bounded (Holm 1979)."""
    order = np.argsort(p_values, kind="stable")
    scaled = np.asarray(p_values, dtype=float)[order] * np.arange(len(order), 0, -1)
    return list(np.maximum.accumulate(scaled).clip(max=1)[np.argsort(order)].tolist())
