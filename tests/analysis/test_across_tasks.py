import numpy as np
import pandas as pd
import pytest
from scipy import stats

from carryover.analysis.across_tasks import (
    across_tasks,
    bootstrap,
    improvement,
    interquartile_mean,
    profile,
)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (3, 5), (6, 5), (4, 10)])
def test_statistics_agree_with_scipy_with_ties(shape):
    first, second = np.random.default_rng(0).integers(6, size=(2, *shape)).astype(float)
    assert interquartile_mean(first) == pytest.approx(stats.trim_mean(first.ravel(), 0.25))
    wins = [stats.mannwhitneyu(a, b).statistic for a, b in zip(first, second, strict=True)]
    assert improvement(first, second) == pytest.approx(np.mean(wins) / shape[1] ** 2)


def test_a_profile_counts_the_runs_above_each_level():
    scores = np.array([[0.0, 1.0], [1.0, 3.0]])
    assert profile(scores, np.array([-1, 0, 1, 3])).tolist() == [1, 0.75, 0.25, 0]


def test_the_bootstrap_never_mixes_tasks():
    scores = np.repeat([[0.0], [1.0], [5.0], [9.0]], 5, axis=1)
    assert bootstrap(interquartile_mean, scores) == (3, 3, 3)


def test_the_bootstrap_has_the_unbiased_variance_and_is_seeded():
    scores = np.random.default_rng(0).normal(size=(40, 3))
    error = np.sqrt(scores.var(axis=1, ddof=1).sum() / 3) / 40
    found = [bootstrap(lambda each: each.mean(axis=(-2, -1)), scores) for _ in range(2)]
    assert found[0] == found[1]
    assert found[0][2] - found[0][1] == pytest.approx(2 * 1.96 * error, rel=0.06)


def test_no_task_dominates_by_its_scale():
    rows = [
        (task, method, seed, scale * (gain - 1), scale * (gain - 1), -scale)
        for task, scale in (("large", 1000), ("small", 1))
        for method, gain in (("better", 2), ("scratch", 1))
        for seed in range(2)
    ]
    columns = ["task", "method", "seed", "area", "final_return", "random_return"]
    tables = across_tasks(pd.DataFrame(rows, columns=columns), ["scratch"])
    assert tables["iqm"]["value"].tolist() == [1, 0.5, 1, 0.5]
    assert tables["improvement"]["value"].tolist() == [1, 1]
