"""The interval of a lead, when there are few seeds and some may fail to learn.

If one seed in five fails, a third of all five-seed studies see no failure, and their t intervals
are too narrow. So a lead must hold even if one of the winner's seeds had failed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import stdtr, stdtrit

from carryover.analysis.intervals import ERROR_RATE
from carryover.arrays import Array

POWER = 0.8
MOST_UNSEEN = 0.25
"""The largest share of failing seeds that an interval allows for, when none has failed."""
_COUNTS = np.unique(np.geomspace(2, 10_000, 200).round())


@dataclass(frozen=True)
class Lead:
    """One value per seed, whose mean a claim puts above 0.

    Seeds lie along the last axis. A simulation puts its trials along the first, and the numbers
    below are then arrays with one for each trial.
    """

    values: Array
    at_stake: Any = 0.0
    """How far a value falls if that seed of the method fails to learn."""
    rival_at_stake: Any = 0.0
    """How far a value rises if that seed of the rival fails."""
    unit: Any = 1.0
    """The scale that makes tasks comparable."""
    gain: Any = math.nan
    """What `negligible` is a share of. NaN for a lead that cannot be a tie."""
    apart: tuple[Array, ...] = ()
    """Independent samples whose means are added, in an unpaired lead."""
    beside: tuple[Array, ...] = ()
    """Other tasks' values, whose means are added. They begin with the same seeds as `values`."""
    runs: tuple[float, float] | None = None
    """The number of runs of the method and of the rival. By default, one for each value."""
    is_twin: Any = False
    """Whether both sides scored exactly alike on seeds that differ, and so fail together."""

    @property
    def seeds(self) -> int:
        paired = max(each.shape[-1] for each in (self.values, *self.beside))
        return int(min([paired, *(each.shape[-1] for each in self.apart)]))

    def moments(self) -> tuple[Any, Any, Any]:
        """Returns the mean, its standard error and Welch's degrees of freedom."""
        samples = self.values, *self.beside, *self.apart
        mean, counts = sum(x.mean(axis=-1) for x in samples), [x.shape[-1] for x in samples]
        if min(counts) < 2:
            return mean, math.nan, math.nan
        residuals = [
            (x - x.mean(axis=-1, keepdims=True)) / math.sqrt(count * (count - 1))
            for x, count in zip(samples, counts, strict=True)
        ]
        parts = [(x**2).sum(axis=-1) for x in residuals]
        variance = sum(parts)
        for first, second in combinations(residuals[: 1 + len(self.beside)], 2):
            shared = min(first.shape[-1], second.shape[-1])
            variance = variance + 2 * (first[..., :shared] * second[..., :shared]).sum(axis=-1)
        shares = (np.array(parts) + 1e-300) / (sum(parts) + 1e-300)
        freedom = 1 / sum(x**2 / (count - 1) for x, count in zip(shares, counts, strict=True))
        return mean, np.sqrt(np.maximum(variance, 0)), freedom

    def interval(self, error_rate: float = ERROR_RATE) -> tuple[Any, Any, Any]:
        """Returns the mean and the two ends of its interval, which are NaN for one seed.

        It is the t interval, with each end moved out by what one failed seed would change.
        """
        mean, error, freedom = self.moments()
        half = stdtrit(freedom, 1 - error_rate / 2) * error
        runs = self.runs or (self.seeds, self.seeds)
        below, above = (
            np.maximum(half + stake / count, np.where(self.is_twin, 0, stake * _unseen(count)))
            for stake, count in zip((self.at_stake, self.rival_at_stake), runs, strict=True)
        )
        return mean, mean - below, mean + above

    @property
    def p_value(self) -> float:
        """Of the plain one-sided t test of a mean above 0."""
        mean, error, freedom = self.moments()
        if math.isnan(error):
            return 1.0
        return float(stdtr(freedom, -mean / error) if error else mean <= 0)

    def seeds_needed(self, error_rate: float = ERROR_RATE, by: float = 0.0) -> float:
        """Returns the seeds that put the interval clear of `by` with the chance `POWER`.

        It takes the observed mean and deviation for the true ones, and may be infinite.
        """
        mean, error, _ = self.moments()
        side = int(mean < by)
        stake = (self.at_stake, self.rival_at_stake)[side]
        runs = _COUNTS * (self.runs[side] / self.seeds if self.runs else 1)
        quantiles = stdtrit(_COUNTS - 1, 1 - error_rate / 2) + stdtrit(_COUNTS - 1, POWER)
        half = quantiles * error * np.sqrt(self.seeds / _COUNTS)
        reach = np.maximum(half + stake / runs, stake * _unseen(runs))
        enough = _COUNTS[(abs(mean - by) > reach) & (self.seeds < _COUNTS)]
        return float(enough.min(initial=math.inf))


def _unseen(runs: Any) -> Any:
    """The share of seeds that can fail with no failure in `runs` (Hanley and Lippman-Hand 1983).

    An interval reaches at least this share of the gain, or it would be too narrow where the seeds
    that learn score almost alike. Up to five runs, the one failed seed is a large enough share.
    """
    return np.where(runs > 5, np.minimum(1 - ERROR_RATE ** (1 / runs), MOST_UNSEEN), 0)


def score_lead(ours: Array, theirs: Array, random: tuple[Any, Any] = (0, 0)) -> Lead:
    """Returns `ours - theirs`, paired by seed. `random` is what a failed seed of each scores."""
    lead = unpaired_lead(ours, theirs, random)
    is_twin = (ours == theirs).all(axis=-1) & (np.ptp(ours, axis=-1) > 0)
    return replace(lead, values=ours - theirs, apart=(), is_twin=is_twin)


def unpaired_lead(ours: Array, theirs: Array, random: tuple[Any, Any] = (0, 0)) -> Lead:
    """Returns the mean of `ours` minus that of `theirs`, where their seeds are unrelated."""
    gains = np.array([(ours - random[0]).mean(axis=-1), (theirs - random[1]).mean(axis=-1)])
    stakes, unit = np.maximum(gains, 0), np.abs(gains).max(axis=0)
    return Lead(
        ours,
        at_stake=stakes[0],
        rival_at_stake=stakes[1],
        unit=np.where(unit > 0, unit, 1),
        gain=stakes.max(axis=0),
        apart=(-theirs,),
        runs=(ours.shape[-1], theirs.shape[-1]),
    )


def regret_saved(larger: Array, smaller: Array) -> Lead:
    """Returns `larger - smaller`, paired by seed. A tie is measured against the larger mean."""
    unit = max(abs(larger.mean()), abs(smaller.mean()))
    return Lead(larger - smaller, unit=unit or 1, gain=unit)


def pooled(leads: Sequence[Lead]) -> Lead:
    """Returns the mean of several tasks' leads, each in its own `unit`.

    Each task counts equally, however many seeds it has. Tasks share a seed's source policy, so
    only whole seeds count as independent. What is at stake is one failed run among all of them.
    """
    weights = [1 / (len(leads) * np.asarray(lead.unit)) for lead in leads]

    def mean(numbers: Sequence[Any]) -> Any:
        return sum(number * weight for number, weight in zip(numbers, weights, strict=True))

    def summed_by_length(samples: Sequence[Sequence[Array]]) -> list[Array]:
        sums: dict[int, Array] = {}
        for of_task, weight in zip(samples, weights, strict=True):
            for x in of_task:
                sums[x.shape[-1]] = sums.get(x.shape[-1], 0) + x * weight[..., None]
        return list(sums.values())

    values, *beside = summed_by_length([[lead.values] for lead in leads])
    shares = np.mean([np.divide(1, lead.runs or (lead.seeds,) * 2) for lead in leads], axis=0)
    return Lead(
        values,
        at_stake=mean([lead.at_stake for lead in leads]),
        rival_at_stake=mean([lead.rival_at_stake for lead in leads]),
        gain=mean([lead.gain for lead in leads]),
        apart=tuple(summed_by_length([lead.apart for lead in leads])),
        beside=tuple(beside),
        runs=(len(leads) / shares[0], len(leads) / shares[1]),
        is_twin=np.all([lead.is_twin for lead in leads], axis=0),
    )
