import numpy as np
import pandas as pd
import pytest

from carryover.papers.atl import bounds


def test_values_agree_with_value_iteration():
    random = np.random.default_rng(0)
    transitions, rewards, values = random.dirichlet(np.ones(5), 5), random.random(5), np.zeros(5)
    for _ in range(400):
        values = rewards + 0.9 * transitions @ values
    assert bounds.values(transitions, rewards, 0.9) == pytest.approx(values)


def test_equation_17():
    # 2 / (0.25 * 0.25) * ln(2 * 2 / 0.05) = 32 * 4.382 = 140.2
    assert bounds.trajectories_needed(epsilon=0.5, delta=0.05, gamma=0.5, policies=2) == 141


@pytest.mark.parametrize(("trajectories", "policies"), [(1, 2), (20, 2), (50, 8)])
def test_the_exact_failure_chance_agrees_with_sampling(trajectories, policies):
    # With γ = 0.9, following the source is worth 9, so a gap of 0.9 is 0.1 in probability.
    chances = [0.55] + [0.45] * (policies - 1)
    wins = np.random.default_rng(0).binomial(trajectories, chances, (40_000, policies))
    sampled = np.mean(wins[:, 1:].max(axis=1) >= wins[:, 0])
    exact = bounds.failure_chance(trajectories, 0.9, 0.9, policies)
    assert exact == pytest.approx(sampled, abs=0.01)


def test_the_value_bound_holds_in_l1_and_fails_in_the_sup_norm():
    table = bounds.bounds_table()
    assert {claim.claim: claim.verdict for claim in bounds.bound_claims(table)} == {
        "value-bound": "reproduced",
        "value-bound-sup-norm": "not reproduced",
        "sample-bound": "reproduced",
    }
    cases = table[table["bound"] == "value-bound"]
    # With rewards in [0, 1], no pair of models comes nearer than half of the bound.
    assert (cases["measured"] / cases["limit"]).max() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    ("measured", "ceiling", "verdict"),
    [(0.5, 9, "reproduced"), (1.5, 9, "not reproduced"), (0.5, 0.9, "inconclusive")],
)
def test_the_rule_for_bounds_gives_each_verdict(measured, ceiling, verdict):
    cases = pd.DataFrame({"measured": [0, measured], "limit": 1, "ceiling": ceiling})
    assert bounds.judge_bound(cases) == verdict
