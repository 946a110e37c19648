import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from carryover.analysis.intervals import intervals_by, paired_interval, t_interval


@pytest.mark.parametrize("seeds", [2, 3, 5, 30])
def test_intervals_agree_with_scipy(seeds):
    first, second = np.random.default_rng(seeds).normal(-50, 20, (2, seeds))
    alone = t_interval(first)
    assert (alone.low, alone.high) == pytest.approx(
        stats.ttest_1samp(first, 0).confidence_interval()
    )
    paired = paired_interval(pd.Series(first), pd.Series(second).iloc[::-1])
    expected = stats.ttest_rel(first, second).confidence_interval()
    assert (paired.low, paired.high) == pytest.approx(expected)
    row = intervals_by(pd.DataFrame({"group": "a", "y": first}), ["group"], "y").iloc[0]
    assert list(row) == pytest.approx(["a", alone.value, alone.low, alone.high, seeds])


def test_five_seed_intervals_cover_a_normal_mean_95_percent_of_the_time():
    samples = np.random.default_rng(0).normal(3, 2, (4000, 5))
    covered = [interval.low < 3 < interval.high for interval in map(t_interval, samples)]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.01)


def test_a_missing_seed_is_never_averaged_away():
    with pytest.raises(ValueError, match="every seed"):
        paired_interval(pd.Series([1.0, 2.0, 3.0]), pd.Series([1.0, 2.0]))
    frame = pd.DataFrame({"group": "a", "y": [1.0, math.nan, 3.0]})
    assert math.isnan(intervals_by(frame, ["group"], "y")["value"][0])


def test_one_seed_has_no_interval():
    assert str(t_interval([7.0])) == "7 (one seed)"
