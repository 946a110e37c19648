"""Statistics over several tasks (Agarwal et al. 2021). Scores are arrays of [..., tasks, seeds].

Tasks may share each seed's source policy, so only whole seeds are taken to be independent. The
paper's bootstrap redraws seeds within each task, and its intervals are then far too narrow.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from carryover.analysis.baselines import baselines
from carryover.analysis.intervals import LEVEL, half_width
from carryover.analysis.metrics import normalised
from carryover.arrays import Array
from carryover.study.metrics import COMPARED
from carryover.study.study import Study

MIN_SEEDS = 3
"""With fewer there is no interval."""
ACROSS_TABLES = ("iqm", "improvement", "profiles")
_PROFILE_POINTS = 41


class ArrayInterval(NamedTuple):
    """A statistic and its 95% interval. `low` and `high` are NaN where none is given."""

    value: Array
    low: Array
    high: Array


def interquartile_mean(scores: Array) -> ArrayInterval:
    """The mean of the middle half of all runs, with a t interval from a jackknife over seeds.

    Few seeds can agree by chance, so it is at least as wide as if the tasks were independent.
    If the middle half are all equal, nothing shows how they vary, and there is no interval.
    """
    tasks, seeds = scores.shape[-2:]
    middle = _middle_half(scores)
    value = middle.mean(axis=-1)
    if seeds < MIN_SEEDS:
        return _without_interval(value)
    left_out = [_middle_half(np.delete(scores, s, axis=-1)).mean(axis=-1) for s in range(seeds)]
    jackknife = half_width((seeds - 1) * np.std(left_out, axis=0, ddof=1), seeds)
    # The standard error of a trimmed mean (Tukey and McLaughlin 1963), with tasks as strata.
    winsorised = scores.clip(middle[..., :1, None], middle[..., -1:, None])
    error = np.sqrt(seeds * winsorised.var(axis=-1, ddof=1).sum(axis=-1)) / middle.shape[-1]
    half = np.maximum(jackknife, _quantile(tasks * (seeds - 1)) * error)
    half = np.where(half > 1e-12, half, np.nan)
    return ArrayInterval(value, value - half, value + half)


def profile(scores: Array, levels: Array) -> ArrayInterval:
    """The fraction of runs above each level, as [..., levels]."""
    tasks, seeds = scores.shape[-2:]
    by_seed = (scores[..., None, :, :] > levels[:, None, None]).mean(axis=-2)
    if seeds < MIN_SEEDS:
        return _without_interval(by_seed.mean(axis=-1))
    return _fraction(by_seed.mean(axis=-1), by_seed.var(axis=-1, ddof=1) / seeds, tasks, seeds)


def improvement(first: Array, second: Array, *, paired: bool = True) -> ArrayInterval:
    """The chance that a run of `first` beats one of `second` on a random task. A tie is half.

    The two may have different numbers of seeds. If they are `paired`, they begin with the same.
    The variance is that of DeLong et al. (1988), with each seed's tasks taken together.
    """
    wins = (np.sign(first[..., :, None] - second[..., None, :]).mean(axis=-3) + 1) / 2
    value, counts = wins.mean(axis=(-2, -1)), wins.shape[-2:]
    if min(counts) < MIN_SEEDS:
        return _without_interval(value)
    one, other = (
        (wins.mean(axis=axis) - value[..., None]) / np.sqrt(count * (count - 1))
        for axis, count in zip((-1, -2), counts, strict=True)
    )
    shared = min(counts) if paired else 0
    covariance = (one[..., :shared] * other[..., :shared]).sum(axis=-1)
    variance = (one**2).sum(axis=-1) + (other**2).sum(axis=-1) + 2 * covariance
    return _fraction(value, variance, first.shape[-2], min(counts))


def _fraction(value: Array, variance: Array, tasks: int, seeds: int) -> ArrayInterval:
    """Agresti and Coull's interval, for as many independent runs as would give this variance.

    That is at most all runs. A fraction of 0 or 1 has no variance to go by, so there a seed's
    tasks count as the root of their number: between one run, and all of them.
    """
    binomial = value * (1 - value)
    runs = seeds * np.where(binomial > 0, tasks, np.sqrt(tasks))
    observed = _quantile(seeds - 1) ** 2 * variance / binomial.clip(1e-12)
    # The weight of the runs that are added, half on each side, beside 1 for the real ones.
    added = np.maximum(observed, _quantile(np.inf) ** 2 / runs)
    centre = (value + added / 2) / (1 + added)
    half = np.sqrt(centre * (1 - centre) * added / (1 + added))
    return ArrayInterval(value, (centre - half).clip(0, 1), (centre + half).clip(0, 1))


def _middle_half(scores: Array) -> Array:
    ranked = np.sort(scores.reshape(*scores.shape[:-2], -1))
    cut = ranked.shape[-1] // 4
    return ranked[..., cut : ranked.shape[-1] - cut]


def _quantile(degrees_of_freedom: float) -> float:
    return float(stdtrit(degrees_of_freedom, (1 + LEVEL) / 2))


def _without_interval(value: Array) -> ArrayInterval:
    return ArrayInterval(value, value * np.nan, value * np.nan)


def across_tables(study: Study, scores: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Returns the tables of `across_tasks`, or none if the study has one task.

    A method counts if it has an area on every task, and only with the seeds that it has on all.
    So a task that got more seeds weighs no more than the others.
    """
    seeds = scores.groupby(["task", "method"])["area"].count().unstack(fill_value=0)
    methods = seeds.columns[seeds.min() > 0]
    if len(seeds) < 2 or methods.empty:
        return {}
    rivals = [label for label in baselines(study) if label in methods]
    is_shared = scores.groupby(["task", "method"]).cumcount() < scores["method"].map(seeds.min())
    return across_tasks(scores[is_shared], rivals, study.external)


def across_tasks(
    scores: pd.DataFrame, rivals: Sequence[str], external: Collection[str] = ()
) -> dict[str, pd.DataFrame]:
    """The tables `iqm`, `improvement` and `profiles`, from scores sorted by task and seed."""
    tasks = scores["task"].nunique()
    means, chances, profiles = [], [], []
    for metric in COMPARED:
        scaled = normalised(scores, metric)
        arrays = {
            str(method): np.asarray(values, dtype=np.float64).reshape(tasks, -1)
            for method, values in scaled.groupby(scores["method"])
        }
        for method, array in arrays.items():
            means.append((metric, method, *map(float, interquartile_mean(array)), array.shape[1]))
            for baseline in sorted(set(rivals) - {method}):
                paired = method not in external and baseline not in external
                chance = improvement(array, arrays[baseline], paired=paired)
                chances.append((metric, method, baseline, *map(float, chance)))
        if metric == "area":
            edges = np.floor(min(scaled.min(), 0) * 10) / 10, np.ceil(scaled.max() * 10) / 10
            profiles = _profiles(arrays, np.linspace(*edges, _PROFILE_POINTS))
    interval = ["value", "low", "high"]
    return {
        "iqm": pd.DataFrame(means, columns=["metric", "method", *interval, "seeds"]),
        "improvement": pd.DataFrame(chances, columns=["metric", "method", "baseline", *interval]),
        "profiles": pd.DataFrame(profiles, columns=["method", "score", *interval]).round(6),
    }


def _profiles(arrays: dict[str, Array], levels: Array) -> list[tuple[object, ...]]:
    return [
        (method, *row)
        for method, array in arrays.items()
        for row in zip(levels, *profile(array, levels), strict=True)
    ]
