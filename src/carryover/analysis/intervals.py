"""95% t intervals over seeds. With five seeds a bootstrap's intervals are too narrow."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from carryover.arrays import Array

LEVEL = 0.95
ERROR_RATE = round(1 - LEVEL, 9)


@dataclass(frozen=True)
class Interval:
    """A mean over `seeds` values. `low` and `high` are NaN for one seed."""

    value: float
    low: float
    high: float
    seeds: int

    def __str__(self) -> str:
        if math.isnan(self.low):
            return f"{brief(self.value)} (one seed)"
        return f"{brief(self.value)} [{brief(self.low)}, {brief(self.high)}]"


def brief(number: float) -> str:
    """Three significant digits, or all the digits before the point of a number below 1e7."""
    return f"{number:.0f}" if 100 <= abs(number) < 1e7 else f"{number + 0.0:.3g}"


def half_width(deviation: ArrayLike, seeds: ArrayLike) -> Array:
    """Half of the interval of a mean, from the sample's standard deviation. NaN for one seed."""
    count = np.asarray(seeds, dtype=float)
    return np.asarray(stdtrit(count - 1, (1 + LEVEL) / 2) * np.asarray(deviation) / np.sqrt(count))


def t_interval(values: ArrayLike) -> Interval:
    """The interval of the mean of one value per seed. A missing value is an error."""
    sample = np.asarray(values, dtype=float)
    if sample.size == 0 or not np.isfinite(sample).all():
        raise ValueError(f"every seed needs a finite value, and these are {sample.tolist()}")
    mean = float(sample.mean())
    half = float(half_width(sample.std(ddof=1), sample.size)) if sample.size > 1 else math.nan
    return Interval(mean, mean - half, mean + half, sample.size)


def welch_interval(samples: Sequence[Array]) -> Interval:
    """The interval of a sum of independent means. Negate a sample to subtract its mean."""
    total, counts = sum(float(each.mean()) for each in samples), np.array([*map(len, samples)])
    if counts.min() < 2:
        return Interval(total, math.nan, math.nan, 1)
    variances = np.array([each.var(ddof=1) for each in samples]) / counts
    shares = variances / variances.sum() if variances.any() else np.ones(1)
    freedom = 1 / (shares**2 / (counts - 1)).sum()
    half = float(stdtrit(freedom, (1 + LEVEL) / 2)) * math.sqrt(variances.sum())
    return Interval(total, total - half, total + half, min(map(len, samples)))


def paired_interval(first: "pd.Series[float]", second: "pd.Series[float]") -> Interval:
    """The interval of `first - second`. Both are indexed by seed, and need the same seeds."""
    return t_interval(first - second)


def intervals_by(frame: pd.DataFrame, by: Sequence[str], column: str) -> pd.DataFrame:
    """One sorted row per group, with the columns `by`, then value, low, high and seeds.

    A group with a missing value gets NaN, never the mean of the rest.
    """
    groups = frame.groupby(list(by), sort=True)[column]
    mean, seeds = groups.mean(skipna=False), groups.size()
    half = half_width(groups.std(skipna=False), seeds)
    table = pd.DataFrame({"value": mean, "low": mean - half, "high": mean + half, "seeds": seeds})
    return table.reset_index()
