"""Made-up tables in which every claim holds, and changes to them that refute or unsettle one."""

from itertools import product

import pandas as pd
import pytest

from carryover.analysis.verdicts import INCONCLUSIVE, NOT_REPRODUCED, REPRODUCED
from carryover.matrixrl.family_settings import RiverSwim
from carryover.matrixrl.settings import METHOD_KINDS
from carryover.papers.matrixrl.analysis import OUR_HYPOTHESIS, claims, representatives
from carryover.study.study import MetaPart, Study

SEEDS = range(5)
CURVES = {
    "no-bias": [100, 100, 100],
    "oracle": [10, 10, 10],
    "low-bias": [100, 60, 15],
    "high-bias": [100, 40, 25],
}
SWEEPS = {
    "bonus-scale": {1: 900},
    "lambda-true-core": {1: 900, 1e12: 0},
    "variance": {1e-6: 0, 1: 10},
}
NOISY = [0, 0, 0, 0, 600]


def made_up():
    regret = [
        (method, seed, seen, curve[seen] * (1 + seed / 1000))
        for (method, curve), seed, seen in product(CURVES.items(), SEEDS, range(3))
    ]
    probes = [
        ("oracle", seed, probe, point, float(value))
        for (probe, sweep), seed in product(SWEEPS.items(), SEEDS)
        for point, value in sweep.items()
    ]
    tables = {
        "regret": pd.DataFrame(regret, columns=["method", "seed", "tasks_seen", "transfer_regret"]),
        "probes": pd.DataFrame(probes, columns=["method", "seed", "probe", "point", "regret"]),
        "regret_bounds": pd.DataFrame({"method": "oracle", "regret": [900.0]}),
        "families": pd.DataFrame({"variance": [0.1], "variance_around_zero": 9.0}),
    }
    tables["regret_bounds"] = tables["regret_bounds"].assign(
        theorem="single-task", bound=2000.0, ceiling=3000.0, episodes_to_bind=256
    )
    last = tables["regret"].query("tasks_seen == 2").rename(columns={"transfer_regret": "regret"})
    tables["episodes"] = pd.concat([last.assign(episode=100), last.assign(episode=101, regret=0)])
    tables["regret"] = tables["regret"].assign(bias_error=1, bias_bound=5, nu_min=0, sigma_max=1)
    tables["probes"] = tables["probes"].assign(theory=1, tasks=4, covered=4)
    return {name: table.assign(family="river") for name, table in tables.items()}


def judged(tables, kinds=CURVES, seeds=SEEDS, episodes=300):
    methods = {kind: METHOD_KINDS[kind]() for kind in kinds}
    part = MetaPart(families={"river": RiverSwim(episodes=episodes)}, methods=methods)
    return {claim.claim: claim for claim in claims(Study(seeds=tuple(seeds), meta=part), tables)}


def test_every_claim_can_be_reproduced_and_two_are_ours():
    found = judged(made_up())
    assert [claim.verdict for claim in found.values()] == [REPRODUCED] * 9
    ours = [name for name, claim in found.items() if claim.paper == OUR_HYPOTHESIS]
    assert ours == ["learned-bias-approaches-oracle", "estimators-trade-off"]


def test_a_bound_above_the_largest_regret_tests_nothing():
    tables = made_up()
    tables["regret_bounds"] = tables["regret_bounds"].assign(bound=3001, episodes_to_bind=2**30)
    found = judged(tables)["guarantees-hold"]
    assert (found.verdict, found.reason) == (INCONCLUSIVE, "vacuous bound")
    assert "about 1e+09 episodes" in found.evidence


def test_the_first_hundred_episodes_are_judged_apart():
    tables = made_up()
    tables["episodes"].loc[tables["episodes"].eval("method == 'oracle'"), "regret"] = 200
    found = judged(tables)
    assert found["mean-core-beats-no-bias"].verdict == REPRODUCED
    assert found["mean-core-beats-no-bias-early"].verdict == NOT_REPRODUCED
    assert "mean-core-beats-no-bias-early" not in judged(tables, episodes=100)


ORACLE = ("regret", "method == 'oracle' and tasks_seen == 2", "transfer_regret")
LOW = ("regret", "method == 'low-bias' and tasks_seen == 2", "transfer_regret")
HUGE_PENALTY = ("probes", "point == 1e12", "regret")
NARROW = ("probes", "point == 1e-6", "regret")
VARIANCE = ("families", "variance > 0", "variance")


@pytest.mark.parametrize(
    ("claim", "cells", "value", "verdict"),
    [
        ("guarantees-hold", ("regret_bounds", "bound > 0", "bound"), 800, NOT_REPRODUCED),
        ("guarantees-hold", ("probes", "seed == 0", "covered"), 2, NOT_REPRODUCED),
        ("true-core-has-no-regret", HUGE_PENALTY, 5, NOT_REPRODUCED),
        ("true-core-has-no-regret", HUGE_PENALTY, NOISY, INCONCLUSIVE),
        ("mean-core-beats-no-bias", ORACLE, 200, NOT_REPRODUCED),
        ("mean-core-beats-no-bias", ORACLE, NOISY, INCONCLUSIVE),
        ("mean-core-beats-no-bias", VARIANCE, 5, INCONCLUSIVE),
        ("regret-vanishes-with-variance", NARROW, 9, NOT_REPRODUCED),
        ("regret-vanishes-with-variance", NARROW, NOISY, INCONCLUSIVE),
        ("learned-bias-helps", LOW, 200, NOT_REPRODUCED),
        ("learned-bias-helps", ("regret", "seed == 3", "bias_error"), 6, NOT_REPRODUCED),
        ("learned-bias-helps", LOW, NOISY, INCONCLUSIVE),
        ("learned-bias-helps", VARIANCE, 5, INCONCLUSIVE),
        ("learned-bias-approaches-oracle", LOW, 90, NOT_REPRODUCED),
        ("learned-bias-approaches-oracle", LOW, NOISY, INCONCLUSIVE),
        ("estimators-trade-off", LOW, 50, NOT_REPRODUCED),
        ("estimators-trade-off", LOW, NOISY, INCONCLUSIVE),
        # A lead that one interval would show, but not after the correction for two.
        ("estimators-trade-off", LOW, [21, 22, 23, 24, 24.6], INCONCLUSIVE),
    ],
)
def test_each_rule_gives_the_other_verdicts(claim, cells, value, verdict):
    tables, (table, where, column) = made_up(), cells
    tables[table].loc[tables[table].eval(where), column] = value
    assert judged(tables)[claim].verdict == verdict


def test_a_miss_that_delta_allows_settles_nothing():
    tables = made_up()
    tables["probes"].loc[tables["probes"]["seed"] == 0, "covered"] = 3
    assert judged(tables, episodes=2)["guarantees-hold"].verdict == INCONCLUSIVE


def test_one_seed_settles_no_comparison():
    tables = made_up()
    tables |= {name: tables[name].query("seed == 0") for name in ("regret", "probes", "episodes")}
    assert [claim.verdict for claim in judged(tables, seeds=[0]).values()][1:] == [INCONCLUSIVE] * 8


def test_a_claim_that_the_study_cannot_test_gets_no_row():
    assert "mean-core-beats-no-bias" not in judged(made_up(), ["no-bias"])
    tables = made_up()
    found = judged(
        {"regret": tables["regret"].query("tasks_seen == 0")}
        | {name: tables[name] for name in ("families", "episodes")}
    )
    assert list(found) == ["mean-core-beats-no-bias", "mean-core-beats-no-bias-early"]


def test_a_kinds_own_name_stands_for_it():
    oracle, low = METHOD_KINDS["oracle"](), METHOD_KINDS["low-bias"]()
    part = MetaPart(families={}, methods={"a": oracle, "oracle": oracle, "c": low, "b": low})
    assert representatives(part) == {"oracle": "oracle", "low-bias": "b"}
