import numpy as np
import pytest

from carryover.papers.atl.claims import STATEMENTS

STUDY = """
seeds: 3
transfer:
  tasks: %s
  methods: %s
"""
ALL = "{zero-shot: , scratch: , warm-start: , atl: , other: {kind: atl, start: source}}"


@pytest.mark.parametrize(
    ("effects", "verdict"),
    [
        ([1, 1.1, 0.9], "reproduced"),
        ([-1, -1.1, -0.9], "not reproduced"),
        ([1, -0.5, 0.9], "inconclusive"),
    ],
)
def test_every_rule_gives_each_verdict(tables_of, effects, verdict):
    def returns(run, steps):
        effect, kind = effects[run.spec.seed], run.spec.method.kind
        # Seeds differ far more than methods do, so only a paired interval can see the effect.
        level = 1900 + 300 * run.spec.seed
        if kind == "zero-shot":
            return np.full(len(steps), (level + 100) / 2 - 100 - 50 * effect)
        return np.full(len(steps), level + 50 * effect * (kind == "atl"))

    def progress(run, updates):
        change = 0.2 * effects[run.spec.seed]
        beta = 0.5 + change * (-1 if run.task == "lame" else 1)
        return [
            {"steps": 1, "beta": 0.5, "intrinsic_mean": 0.5},
            {"steps": 2, "beta": beta, "intrinsic_mean": 0.5 + change},
        ]

    study = STUDY % ("{fat-cheetah: , lame: {kind: crippled-cheetah}}", ALL)
    claims = tables_of(study, returns=returns, progress=progress)["claims"]
    claims = claims[claims["task"] != "small MDPs"]
    assert sorted(claims["claim"]) == sorted([*STATEMENTS] * 2)
    assert set(claims["verdict"]) == {verdict}


def test_a_claim_that_the_study_cannot_test_says_what_it_lacks(tables_of):
    methods = "{scratch: , fixed: {kind: atl, beta_rate: 0}}"
    claims = tables_of(STUDY % ("[fat-cheetah]", methods))["claims"].set_index("claim")
    for name, lacking in {
        "source-fails": "zero-shot",
        "atl-faster-than-warm-start": "warm-start",
        "atl-faster-than-scratch-from-source": "atl with start source",
        "beta-follows-task": "atl that learns β",
    }.items():
        assert claims.loc[name, "verdict"] == "inconclusive"
        assert f"has no {lacking}" in claims.loc[name, "evidence"]
    assert (
        "Area of fixed minus that of scratch" in claims.loc["atl-faster-than-scratch", "evidence"]
    )


def test_a_source_that_never_learned_shows_nothing_about_transfer(tables_of):
    def returns(run, steps):
        return np.full(len(steps), -100.0 if run.method == "source" else -500.0)

    claims = tables_of(STUDY % ("[fat-cheetah]", "[zero-shot]"), returns=returns)["claims"]
    assert claims[["claim", "verdict"]].to_numpy().tolist() == [["source-fails", "inconclusive"]]


def test_the_default_reading_is_judged_and_a_label_does_not_make_a_paper_task(tables_of):
    task = "{fat-cheetah: {robot: Hopper-v5, shift: {gravity: -5}}}"
    methods = "{scratch: , a: {kind: atl, sigma: 3}, z: {kind: atl}}"
    claims = tables_of(STUDY % (task, methods))["claims"].set_index("claim")
    evidence = claims.loc["atl-faster-than-scratch", "evidence"]
    assert evidence.startswith("Area of z ") and "does not have this task" in evidence
    assert "beta-follows-task" not in claims.index
