"""The verdict rules, against SciPy, sums on paper and simulation."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from carryover.analysis.significance import Lead, holm
from carryover.analysis.verdicts import Finding, judge

simulation = runpy.run_path(Path(__file__).parents[2] / "benchmarks/verdicts.py")
PAIRS = simulation["PAIRS"]
SPREAD = np.array([-2.0, -1, 0, 1, 2]) / 2.5**0.5


def with_t(t, **stakes):
    """Five values whose t statistic is `t`."""
    return Lead(SPREAD + t / 5**0.5, **stakes)


def verdicts(*tasks):
    findings = {str(at): Finding("", leads) for at, leads in enumerate(tasks)}
    return [row.verdict for row in judge("", findings, "", "")]


def test_a_lead_is_a_t_test_with_a_margin_of_one_failed_seed():
    lead = Lead(np.array([3.0, 5, 4, 8, 6]), at_stake=10, rival_at_stake=5)
    assert lead.p_value == pytest.approx(
        stats.ttest_1samp(lead.values, 2, alternative="greater")[1]
    )
    assert (-lead).p_value == pytest.approx(
        stats.ttest_1samp(lead.values, -1, alternative="less")[1]
    )
    low, high = stats.ttest_1samp(lead.values, 0).confidence_interval()
    assert (lead.interval.low, lead.interval.high) == pytest.approx((low - 2, high + 1))


def test_holm_on_paper():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_a_lead_that_settles_one_task_does_not_settle_one_of_six():
    assert verdicts([with_t(2.8)]) == ["reproduced"]
    assert verdicts([with_t(-2.8)]) == ["not reproduced"]
    assert verdicts([with_t(2.7)]) == verdicts([Lead(np.ones(1))]) == ["inconclusive"]
    assert verdicts([with_t(2.8)], *[[with_t(0)]] * 5) == ["inconclusive"] * 7


def test_tasks_that_settle_nothing_alone_can_do_so_together():
    tasks = [[Lead(np.roll(with_t(2).values, at))] for at in range(6)]
    assert verdicts(*tasks) == ["inconclusive"] * 6 + ["reproduced"]


def test_a_claim_needs_all_of_its_parts_and_one_can_refute_it():
    assert verdicts([with_t(9), with_t(9)]) == ["reproduced"]
    assert verdicts([with_t(9), with_t(0)]) == verdicts([with_t(9), with_t(-3)]) == ["inconclusive"]
    assert verdicts([with_t(9), with_t(-9)]) == ["not reproduced"]


@pytest.mark.parametrize("name", PAIRS)
def test_equal_means_seldom_get_a_verdict_and_a_large_effect_does(name):
    assert simulation["false_verdicts"](PAIRS[name], trials=300) <= 0.05
    assert simulation["power"](PAIRS[name], 3, trials=40)[1] > 0.5


def test_without_the_allowance_failed_seeds_give_false_verdicts():
    assert simulation["false_verdicts"](PAIRS["seeds of one fail"], 200, guarded=False) > 0.15


@pytest.mark.parametrize(("mean", "at_stake"), [(0.3, 0), (0.6, 4)])
def test_the_seeds_needed_find_the_effect_four_times_in_five(mean, at_stake):
    (row,) = judge("", {"task": Finding("", [Lead(SPREAD + mean, at_stake)])}, "", "")
    assert row.reason == "too few seeds"
    samples = np.random.default_rng(0).normal(mean, 1, (1000, row.seeds_needed))
    found = np.mean([Lead(sample, at_stake).p_value < 0.025 for sample in samples])
    assert found == pytest.approx(0.8, abs=0.06)
