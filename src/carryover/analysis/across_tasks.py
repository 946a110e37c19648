"""Statistics over several tasks (Agarwal et al. 2021). Scores are arrays of [..., tasks, seeds]."""

from collections.abc import Callable, Collection, Sequence
from itertools import cycle

import numpy as np
import pandas as pd

from carryover.analysis.baselines import baselines
from carryover.analysis.intervals import LEVEL
from carryover.analysis.metrics import normalised
from carryover.arrays import Array
from carryover.study.metrics import COMPARED
from carryover.study.study import Study

RESAMPLES = 2000
ACROSS_TABLES = ("iqm", "improvement", "profiles")
_PROFILE_POINTS = 41


def interquartile_mean(scores: Array) -> Array:
    ranked = np.sort(scores.reshape(*scores.shape[:-2], -1))
    cut = ranked.shape[-1] // 4
    return np.asarray(ranked[..., cut : ranked.shape[-1] - cut].mean(axis=-1))


def profile(scores: Array, levels: Array) -> Array:
    """The fraction of runs above each level, as [..., levels]."""
    return np.stack([(scores > level).mean(axis=(-2, -1)) for level in levels], axis=-1)


def improvement(first: Array, second: Array) -> Array:
    """The chance that a run of `first` beats one of `second` on a random task. A tie is half."""
    signs = np.sign(first[..., :, None] - second[..., None, :])
    return np.asarray((signs.mean(axis=(-3, -2, -1)) + 1) / 2)


def bootstrap(
    statistic: Callable[..., Array], *scores: Array, paired: bool = True
) -> tuple[Array, Array, Array]:
    """A statistic and its percentile interval, from seeds redrawn within each task.

    All of `scores` get the same seeds if they are `paired`. Drawing one seed fewer than there are
    undoes the bootstrap's underestimate of the variance (McCarthy and Snowden 1985).
    """
    value = statistic(*scores)
    tasks, counts = len(scores[0]), [each.shape[1] for each in scores]
    if min(counts) == 1:
        return value, value * np.nan, value * np.nan
    random, task = np.random.default_rng(0), np.arange(tasks)[:, None]
    # Batches bound the memory that `improvement` takes for many seeds.
    batches = min(RESAMPLES, 1 + RESAMPLES * tasks * max(counts) ** 2 // 4_000_000)
    draws = []
    for batch in np.array_split(range(RESAMPLES), batches):
        drawn = counts[:1] if paired else counts
        chosen = [random.integers(n, size=(len(batch), tasks, n - 1)) for n in drawn]
        draws.append(statistic(*(each[task, at] for each, at in zip(scores, cycle(chosen)))))
    low, high = np.quantile(np.concatenate(draws), [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0)
    return value, low, high


def across_tables(study: Study, scores: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For several tasks, and the methods that have an area on all, with as many seeds on each."""
    seeds = scores.groupby(["task", "method"])["area"].count().unstack(fill_value=0)
    methods = seeds.columns[(seeds.min() > 0) & (seeds.min() == seeds.max())]
    if len(seeds) < 2 or methods.empty:
        return {}
    rivals = [label for label in baselines(study) if label in methods]
    return across_tasks(scores[scores["method"].isin(methods)], rivals, study.external)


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
            means.append((metric, method, *map(float, bootstrap(interquartile_mean, array))))
            for baseline in sorted(set(rivals) - {method}):
                paired = method not in external and baseline not in external
                chance = bootstrap(improvement, array, arrays[baseline], paired=paired)
                chances.append((metric, method, baseline, *map(float, chance)))
        if metric == "area":
            edges = np.floor(min(scaled.min(), 0) * 10) / 10, np.ceil(scaled.max() * 10) / 10
            profiles = _profiles(arrays, np.linspace(*edges, _PROFILE_POINTS))
    interval = ["value", "low", "high"]
    return {
        "iqm": pd.DataFrame(means, columns=["metric", "method", *interval]),
        "improvement": pd.DataFrame(chances, columns=["metric", "method", "baseline", *interval]),
        "profiles": pd.DataFrame(profiles, columns=["method", "score", *interval]).round(6),
    }


def _profiles(arrays: dict[str, Array], levels: Array) -> list[tuple[object, ...]]:
    return [
        (method, *row)
        for method, array in arrays.items()
        for row in zip(levels, *bootstrap(lambda each: profile(each, levels), array), strict=True)
    ]
