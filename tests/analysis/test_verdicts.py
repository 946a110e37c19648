"""The verdict rule, against SciPy, published boundaries, sums on paper and simulation."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from carryover.analysis import significance
from carryover.analysis.sequential import TIE, Design, error_rates
from carryover.analysis.significance import Lead, pooled, score_lead
from carryover.analysis.verdicts import Finding, judge

simulation = runpy.run_path(Path(__file__).parents[2] / "benchmarks/verdicts.py")
WORLDS, STAGED, FIXED = (simulation[name] for name in ("WORLDS", "STAGED", "FIXED"))
SPREAD = np.array([-2.0, -1, 0, 1, 2]) / 2.5**0.5


def with_t(t, roll=0, gain=np.nan):
    """A comparison of five values whose t statistic is `t`."""
    return FIXED.compare(lambda _: Lead(np.roll(SPREAD, roll) + t / 5**0.5, gain=gain), 5)


def rows(*tasks):
    return judge("", {str(at): Finding("", leads) for at, leads in enumerate(tasks)}, "", "", FIXED)


def verdicts(*tasks):
    return [row.verdict for row in rows(*tasks)]


def test_an_interval_is_a_t_interval_with_a_margin_of_one_failed_seed():
    lead = Lead(np.array([3.0, 5, 4, 8, 6]), at_stake=10, rival_at_stake=5)
    low, high = stats.ttest_1samp(lead.values, 0).confidence_interval()
    assert lead.interval() == pytest.approx((5.2, low - 2, high + 1))


def test_twenty_equal_seeds_allow_for_the_failures_that_they_could_miss():
    _, low, _ = score_lead(np.full(20, 100.0), np.full(20, 90.0)).interval()
    assert (1 - (10 - low) / 100) ** 20 == pytest.approx(0.05)


def test_the_boundaries_are_lan_and_demets_for_five_equal_looks():
    edges = stats.norm.isf(np.divide(error_rates((1, 2, 3, 4, 5)), 2))
    assert edges == pytest.approx([2.438, 2.427, 2.410, 2.397, 2.386], abs=0.003)


@pytest.mark.parametrize("looks", [(5, 10, 20, 40), (2, 4, 5), (3, 6, 12, 24, 48, 96, 97)])
def test_a_random_walk_crosses_some_boundary_in_one_trial_of_twenty(looks):
    steps = np.random.default_rng(0).normal(size=(200_000, len(looks)))
    z = np.cumsum(steps * np.sqrt(np.diff(looks, prepend=0)), axis=1) / np.sqrt(looks)
    crosses = abs(z) > stats.norm.isf(np.divide(error_rates(looks), 2))
    assert crosses.any(axis=1).mean() == pytest.approx(0.05, abs=0.0015)


def test_each_task_has_its_own_error_rate():
    assert verdicts([with_t(2.8)]) == ["reproduced"]
    assert verdicts([with_t(-2.8)]) == ["not reproduced"]
    assert verdicts([with_t(2.7)]) == ["inconclusive"]
    assert verdicts([with_t(2.8)], *[[with_t(0)]] * 5) == ["reproduced"] + ["inconclusive"] * 6


def test_tasks_that_settle_nothing_alone_can_do_so_together():
    tasks = [[with_t(2, roll)] for roll in range(6)]
    assert verdicts(*tasks) == ["inconclusive"] * 6 + ["reproduced"]
    assert rows([with_t(9)], [with_t(-9)])[-1].reason == "tasks disagree"


@pytest.mark.parametrize(
    ("other", "verdict"),
    [
        (with_t(5), "reproduced"),
        (with_t(0), "inconclusive"),
        (with_t(-9), "not reproduced"),
        (with_t(0, gain=10), TIE),
        (with_t(3, gain=20), TIE),
    ],
)
def test_a_claim_needs_all_of_its_leads_and_shows_the_one_that_decides(other, verdict):
    (row,) = rows([with_t(9), other])
    assert (row.verdict, row.low, row.seeds) == (verdict, other.interval.low, 5)


def test_a_claims_margin_is_never_negligible():
    lead = with_t(3, gain=20)
    assert [lead.needing(by).outcome for by in (0.05, 1, 9)] == ["better", "open", TIE]


def test_tasks_count_equally_and_shared_seeds_once_whatever_their_numbers():
    random = np.random.default_rng(0)
    shared, own = random.normal(size=(20_000, 20)), random.normal(size=(2, 20_000, 20)) / 2
    few, many = Lead((shared + own[0])[:, :5] + 1), Lead(10 * (shared + own[1]) + 30, unit=10)
    mean, error, _ = pooled([few, many]).moments()
    assert mean.mean() == pytest.approx(2, abs=0.01)
    assert (error**2).mean() == pytest.approx(mean.var(), rel=0.05)


@pytest.mark.parametrize("name", WORLDS)
def test_wins_losses_and_ties_are_seldom_false(name):
    for design in (STAGED, FIXED):
        found = simulation["errors_and_power"](WORLDS[name], design, trials=4000)
        assert max(found["false_win_or_loss"], found["false_tie"]) <= 0.05
        assert design is FIXED or found["power"] >= (0.7 if "fifth" in name else 0.8)


def test_the_simulation_stops_where_a_study_does():
    ours, theirs = simulation["scores"](WORLDS["Normal, ± 20%"], 1.15, (100, 40))
    found = [STAGED.compare_paired(score_lead, *trial) for trial in zip(ours, theirs, strict=True)]
    expected = list(zip(*simulation["judge"](ours, theirs), strict=True))
    assert [(each.outcome, each.interval.seeds) for each in found] == expected
    assert len(set(expected)) >= 3


def test_without_the_allowances_failed_seeds_give_false_verdicts(monkeypatch):
    world = WORLDS["A fifth fail on one side, and the rest are ± 2%"]
    lead = score_lead(*simulation["scores"](world, 1, (2000, 5)))
    assert (replace(lead, at_stake=0).interval()[1] > 0).mean() > 0.25
    monkeypatch.setattr(significance, "MOST_UNSEEN", 0)
    assert simulation["errors_and_power"](world, trials=2000)["false_win_or_loss"] > 0.08


@pytest.mark.parametrize(("mean", "at_stake"), [(0.3, 0), (0.6, 4)])
def test_the_seeds_needed_find_the_effect_four_times_in_five(mean, at_stake):
    (row,) = rows([Design((5,)).compare(lambda _: Lead(SPREAD + mean, at_stake), 5)])
    assert row.reason == "too few seeds"
    samples = np.random.default_rng(0).normal(mean, 1, (1000, row.seeds_needed))
    assert (Lead(samples, at_stake).interval()[1] > 0).mean() == pytest.approx(0.8, abs=0.06)
