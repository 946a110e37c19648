import numpy as np
import pandas as pd
import pytest
from scipy import stats

from carryover.analysis.across_tasks import across_tasks, improvement, interquartile_mean, profile


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (3, 5), (6, 5), (4, 10)])
def test_statistics_agree_with_scipy_with_ties(shape):
    first, second = np.random.default_rng(0).integers(6, size=(2, *shape)).astype(float)
    assert interquartile_mean(first).value == pytest.approx(stats.trim_mean(first.ravel(), 0.25))
    wins = [stats.mannwhitneyu(a, b).statistic for a, b in zip(first, second, strict=True)]
    assert improvement(first, second).value == pytest.approx(np.mean(wins) / shape[1] ** 2)


def test_a_profile_counts_the_runs_above_each_level():
    scores = np.array([[0.0, 1.0], [1.0, 3.0]])
    assert profile(scores, np.array([-1, 0, 1, 3])).value.tolist() == [1, 0.75, 0.25, 0]


def correlated(random, correlation, tasks, seeds):
    shared, own = random.normal(size=(3000, 1, seeds)), random.normal(size=(3000, tasks, seeds))
    return correlation**0.5 * shared + (1 - correlation) ** 0.5 * own


@pytest.mark.parametrize("correlation", [0, 0.55])
@pytest.mark.parametrize(("tasks", "seeds"), [(2, 3), (13, 3), (6, 5), (13, 10)])
def test_intervals_cover_whether_or_not_tasks_share_seeds(correlation, tasks, seeds):
    random, levels = np.random.default_rng(0), np.array([-2.5, 0, 1])
    first, second = (correlated(random, correlation, tasks, n) for n in (seeds, seeds + 2))
    for estimate, truth, most in (
        (interquartile_mean(first), 0, 0.99),
        (profile(first, levels), stats.norm.sf(levels), 1),
        (improvement(first + 1, second), stats.norm.cdf(0.5**0.5), 1),
        (improvement(first, second, paired=False), 0.5, 1),
    ):
        held = np.mean((estimate.low <= truth) & (truth <= estimate.high), axis=0)
        assert 0.91 < held.min() <= most


def test_copies_of_a_task_do_not_narrow_an_interval():
    first, second = np.random.default_rng(0).normal(size=(2, 1, 40))
    few, many = (improvement(first.repeat(n, 0), second.repeat(n, 0)) for n in (4, 40))
    assert few == pytest.approx(many)
    assert 0.1 < many.high - many.low < 0.3
    few, many = (interquartile_mean(first.repeat(n, 0)) for n in (4, 40))
    assert few == pytest.approx(many)


def test_two_seeds_give_no_interval_and_none_is_without_width():
    scores = np.random.default_rng(0).normal(size=(4, 3))
    two, levels = scores[:, :2], np.array([9.0])
    for estimate in (interquartile_mean(two), profile(two, levels), improvement(scores, two)):
        assert np.isnan(estimate).ravel().tolist() == [False, True, True]
    assert np.isnan(interquartile_mean(np.ones((4, 5))).low)
    assert profile(scores, levels).high > 0.2
    assert improvement(scores + 9, scores).low < 0.8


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
