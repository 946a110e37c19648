from pathlib import Path

import numpy as np
import pytest

from carryover.papers.atl.claims import STATEMENTS
from carryover.papers.atl.roles import share_of_table_i
from carryover.study.entries import builtin_task
from carryover.study.load import load_study

STUDY = """
seeds: 5
transfer:
  tasks: %s
  methods: %s
"""
ALL = """{zero-shot: , scratch: , warm-start: , atl: , other: {kind: atl, start: source},
  atl-printed: , last: {kind: atl-printed, start: source}}"""
CONTROL = "home: {robot: HalfCheetah-v5, shift: {}}"


@pytest.mark.parametrize(
    ("effects", "verdict"),
    [
        ([1, 1.1, 0.9, 1, 1], "reproduced"),
        ([-1, -1.1, -0.9, -1, -1], "not reproduced"),
        ([1, -0.5, 0.9, -1, 1], "inconclusive"),
    ],
)
def test_every_rule_gives_each_verdict(tables_of, effects, verdict):
    def returns(run, steps):
        effect, kind = effects[run.spec.seed], run.spec.method.kind
        if run.task == "home":
            return (steps > 0) * (1000 + (1000 + run.spec.seed) * (kind != "scratch"))
        # Seeds differ far more than methods do, so only a paired interval can see the effect.
        level = 2900 + 1000 * run.spec.seed
        if kind == "zero-shot":
            return np.full(len(steps), (level + 100) / 2 - 100 - 50 * effect)
        return (steps > 0) * (level + 2500 * effect * kind.startswith("atl"))

    def progress(run, updates):
        change = 0.2 * effects[run.spec.seed]
        middle = 0.25 if run.spec.method.kind == "atl" else 0.5
        beta = 0.9 if run.task == "home" else middle + change * (-1 if run.task == "lame" else 1)
        return [
            {"steps": 1, "beta": 0.5, "intrinsic_mean": 0.5},
            {"steps": 2, "beta": beta, "intrinsic_mean": 0.5 + change},
        ]

    study = STUDY % (f"{{fat-cheetah: , lame: {{kind: crippled-cheetah}}, {CONTROL}}}", ALL)
    claims = tables_of(study, returns=returns, progress=progress)["claims"]
    claims = claims[claims["task"].isin(["fat-cheetah", "lame"])]
    printed = [f"{name}-as-printed" for name in STATEMENTS if name != "source-fails"]
    assert sorted(claims["claim"]) == sorted([*STATEMENTS, *printed] * 2)
    assert claims.loc[claims["verdict"] != verdict, "evidence"].tolist() == []
    is_open = verdict == "inconclusive"
    assert set(claims["reason"] == "too few seeds") == {is_open}
    assert set(claims["seeds_needed"] > 5) == {is_open}


def race(tables_of, tasks, heights):
    """The tables when each method climbs from 0 to its height on a task, and sources to 3000."""

    def returns(run, steps):
        height = heights.get((run.task, run.method), 3000 if run.method == "source" else 1000)
        return (steps > 0) * (height + 3 * run.spec.seed * (run.method == "atl"))

    tables = tables_of(STUDY % (tasks, "[scratch, atl]"), returns=returns)
    return tables["claims"].query("claim == 'atl-faster-than-scratch'").set_index("task"), tables


HOME = f"{{fat-cheetah: , {CONTROL}}}"


@pytest.mark.parametrize(
    ("at_home", "outcome", "verdict"),
    [(2000, "passed", "not reproduced"), (900, "failed", "inconclusive")],
)
def test_a_loss_counts_only_if_the_method_passes_its_control(tables_of, at_home, outcome, verdict):
    rows, tables = race(tables_of, HOME, {("home", "atl"): at_home, ("fat-cheetah", "atl"): 100})
    assert rows.loc["fat-cheetah", "verdict"] == verdict
    assert tables["controls"]["outcome"].tolist() == [outcome, "passed"]
    assert (rows["reason"] == "control failed").all() == (outcome == "failed")


@pytest.mark.parametrize("height", [100, 2000])
def test_a_study_without_the_control_gives_no_verdict(tables_of, height):
    rows, tables = race(tables_of, "[fat-cheetah]", {("fat-cheetah", "atl"): height})
    assert rows[["verdict", "reason"]].to_numpy().tolist() == [["inconclusive", "control not run"]]
    assert "did not run the control of atl" in rows["evidence"].iloc[0]
    assert set(tables["controls"]["outcome"]) == {"not run"}


def test_a_task_on_which_nothing_learns_settles_no_comparison(tables_of):
    stuck = {("grippy-hopper", "atl"): 20, ("grippy-hopper", "scratch"): 250}
    tasks = f"{{grippy-hopper: , {CONTROL}}}"
    rows, _ = race(tables_of, tasks, stuck | {("home", "atl"): 2000})
    assert rows["reason"].fillna("").tolist() == ["no method learns", "", ""]
    assert "over 1 of 2 tasks" in rows.loc["all", "evidence"]


@pytest.mark.parametrize("beta", [0.15, 0.45])
def test_a_beta_that_ignores_the_task_is_not_reproduced_over_all(tables_of, beta):
    def progress(run, updates):
        return [{"steps": 1, "beta": beta + run.spec.seed / 1000}]

    def returns(run, steps):
        return (steps > 0) * (1000 + (1000 + run.spec.seed) * (run.method == "atl"))

    tasks = f"{{fat-cheetah: , icy-cheetah: , crippled-cheetah: , {CONTROL}}}"
    claims = tables_of(STUDY % (tasks, "[scratch, atl]"), returns=returns, progress=progress)
    claims = claims["claims"].set_index(["claim", "task"])
    assert claims.at[("beta-follows-task", "all"), "verdict"] == "not reproduced"


@pytest.mark.parametrize(("peak", "outcome"), [(0.01, "failed"), (0.07, "failed"), (0.5, "passed")])
def test_beta_must_rise_clearly_and_may_fall_afterwards(tables_of, peak, outcome):
    def progress(run, updates):
        betas = [peak + run.spec.seed / 1000] + [0] * 19
        return [{"steps": steps, "beta": beta} for steps, beta in enumerate(betas)]

    controls = tables_of(STUDY % (HOME, "[atl]"), progress=progress)["controls"]
    assert controls["outcome"].tolist() == ["not run", outcome]


def test_the_shift_sweep_runs_from_no_shift_to_table_i():
    tasks = load_study(Path(__file__).parents[3] / "examples/shift-sweep.yaml")[0].transfer.tasks
    assert sorted(map(share_of_table_i, tasks.values())) == [0, 0.2, 0.4, 0.6, 0.8, 1]
    others = map(builtin_task, ("crippled-cheetah", "icy-cheetah", "tall-cheetah", "fat-walker"))
    assert set(map(share_of_table_i, others)) == {None}


def test_a_claim_that_the_study_cannot_test_gets_no_row(tables_of):
    methods = "{scratch: , fixed: {kind: atl, beta_rate: 0}}"
    claims = tables_of(STUDY % ("[fat-cheetah]", methods))["claims"].set_index("claim")
    assert {*claims.index} & {*STATEMENTS} == {"atl-faster-than-scratch", "steps-approach-source"}
    assert (
        "Area of fixed minus that of scratch" in claims.loc["atl-faster-than-scratch", "evidence"]
    )


def test_a_source_that_never_learned_shows_nothing_about_transfer(tables_of):
    def returns(run, steps):
        return np.full(len(steps), -100.0 if run.method == "source" else -500.0)

    claims = tables_of(STUDY % ("[fat-cheetah]", "[zero-shot, atl]"), returns=returns)["claims"]
    assert claims.set_index("claim").loc["source-fails", "reason"] == "source did not learn"


@pytest.mark.parametrize(
    ("more", "papers"),
    [
        ("title: Mine\nvenue: neurips", set()),
        ("title: Mine", {"Adapt-to-Learn"}),
        ("claims: {a: {method: atl, beats: scratch}}", {"this study"}),
        ("title: Mine\nvenue: neurips\npapers: [atl]", {"Adapt-to-Learn"}),
    ],
)
def test_a_study_with_its_own_questions_must_ask_for_the_papers(tables_of, more, papers):
    claims = tables_of(STUDY % ("[fat-cheetah]", "[scratch, atl]") + more)["claims"]
    assert set(claims["paper"]) == papers


def test_a_study_without_atl_has_none_of_its_claims(tables_of):
    assert tables_of(STUDY % ("[fat-cheetah]", "[zero-shot, scratch]"))["claims"].empty


def test_the_default_reading_is_judged_and_a_label_does_not_make_a_paper_task(tables_of):
    task = "{fat-cheetah: {robot: Hopper-v5, shift: {gravity: -5}}}"
    methods = "{scratch: , a: {kind: atl, beta_rate: 3}, z: {kind: atl}}"
    claims = tables_of(STUDY % (task, methods))["claims"].set_index("claim")
    evidence = claims.loc["atl-faster-than-scratch", "evidence"]
    assert evidence.startswith("Area of z ") and "does not have this task" in evidence
    assert "beta-follows-task" not in claims.index
