import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import carryover
from carryover.analysis.files import read_tables
from carryover.analysis.stages import most_seeds
from carryover.errors import InputError
from carryover.report import sequence_figures
from carryover.report.style import Looks
from carryover.store.store import Store
from carryover.study.load import load_study
from carryover.transfer.evaluation import Evaluator, episode_seeds
from carryover.workflow.checks.study import check_study
from carryover.workflow.jobs import robot_returns
from carryover.workflow.jobs.figures import tables_to_show
from carryover.workflow.jobs.latex import every_table
from carryover.workflow.jobs.run import obtain
from carryover.workflow.jobs.tables import write_tables
from carryover.workflow.plan import make_plan
from carryover.workflow.reusable_runs import ReusableRuns

# The labels sort against the order of training.
STUDY = """
seeds: 2
transfer:
  source_steps: 256
  target_steps: 256
  ppo: {environments: 4}
  evaluation: {points: 1, episodes: 2, final_episodes: 2}
  tasks:
    weak: {robot: Hopper-v5, shift: {gear: x0.5}}
    moon: {robot: Hopper-v5, shift: {gravity: -5}, after: weak}
  methods: [zero-shot, warm-start, scratch]
claims:
  keeps: {method: zero-shot, beats: warm-start, metric: forgetting}
"""


def gymnasium_return(folder, shift, seed):
    env, policy, total = carryover.make_env("Hopper-v5", shift), carryover.load_policy(folder), 0
    for episode in episode_seeds(seed, 2):
        seen, is_over = env.reset(seed=episode)[0], False
        while not is_over:
            seen, reward, *ends, _ = env.step(policy(seen))
            total, is_over = total + reward, any(ends)
    return total / 2


def test_methods_go_on_from_their_own_policies_and_forget_what_gymnasium_shows(
    write, command, monkeypatch
):
    plan = make_plan(write(STUDY))
    for run in plan.runs:
        obtain(plan.job(run), Store.default(), lambda _: None)
    (out := Path("tables")).mkdir()
    write_tables(plan.index, plan.results, out)
    tables, runs = read_tables(out), {run.name: run for run in plan.runs}
    scores = tables["scores"].set_index(["task", "method", "seed"]).sort_index()
    assert scores.xs("zero-shot", level="method")["forgetting"].tolist() == [0] * 4
    assert scores[["source_return", "forgetting"]].notna().all(axis=None)

    for method in ("warm-start", "scratch"):
        first, second = (plan.folder(runs[f"{task}/{method}/seed1"]) for task in ("weak", "moon"))
        before, after = (gymnasium_return(f, {"gear": "x0.5"}, 1) for f in (first, second))
        found = scores.loc["moon", method, 1]
        assert found["source_return"] == pytest.approx(after, rel=1e-4)
        assert found["forgetting"] == pytest.approx(before - after, abs=0.01) != 0
        told = json.loads(command("evaluate", second, "--task", "source", "--json").out)
        assert told["return"] == pytest.approx(found["source_return"], rel=1e-12)

    earlier, later = (runs[f"{task}/warm-start/seed1"] for task in ("weak", "moon"))
    start = Evaluator(later.spec.target, 1, 2).score(carryover.load_policy(plan.folder(earlier)), 0)
    curve = pd.read_csv(plan.folder(later) / "curve.csv")
    assert curve["return"][0] == pytest.approx(start.returns.mean(), rel=1e-6)

    # Lower is better, so the lead of zero-shot is what warm-start forgot.
    claim = tables["claims"].set_index(["claim", "task"]).loc["keeps", "moon"]
    assert claim["value"] == pytest.approx(np.mean(scores.loc["moon", "warm-start"]["forgetting"]))

    study = plan.index.study
    printed = every_table(study, tables)
    for name in ("results", "forgetting", "comparisons", "physics"):
        assert [*dict.fromkeys(row[0] for row in printed[name].rows)][:2] == ["weak", "moon"]
    assert [row[1] for row in printed["claims"].rows if row[0] == "keeps"] == [
        "weak",
        "moon",
        "all",
    ]
    assert printed["settings"].header[1:] == ["weak", "moon"]
    drawn = sequence_figures.figures(study, tables_to_show(out, study), Looks.of(study))
    forgetting = next(figure for figure in drawn if figure.name == "forgetting")
    assert [panel.title for panel in forgetting.panels] == ["weak", "moon"]

    monkeypatch.delattr(robot_returns._Trial, "score")
    write_tables(plan.index, plan.results, out)
    assert read_tables(out)["scores"].equals(tables["scores"])

    def would_train(text, *retrain):
        missing = ReusableRuns(make_plan(write(text)), lambda _: None, retrain).missing
        return {(run.task, run.method) for run in missing}

    assert {task for task, _ in would_train(STUDY.replace("-5", "-4"))} == {"moon"}
    assert ("moon", "warm-start") in would_train(STUDY, "source")


def test_a_later_task_brings_the_earlier_ones_runs_and_seeds(write):
    plan = make_plan(write(STUDY)).restricted(["moon/*/seed0"])
    assert {run.name for run in plan.runs} == {"Hopper-v5/source/seed0"} | {
        f"{task}/{method}/seed0"
        for task in ("weak", "moon")
        for method in ("zero-shot", "warm-start", "scratch")
    }
    staged = STUDY.replace("seeds: 2", "seeds: {start: 2, up_to: 8}")
    study, _ = load_study(write(staged.replace("metric:", "tasks: moon, metric:")))
    counts = most_seeds(study)
    assert (counts["weak", "warm-start"], counts["weak", "scratch"]) == (8, 2)


def test_shifts_add_up_unless_the_task_names_its_target(write):
    fresh = STUDY.replace("after: weak", "after: weak, target: {robot: Hopper-v5}")
    for text, shifts in ((STUDY, 2), (fresh, 1)):
        weak, moon = map(load_study(write(text))[0].transfer.tasks.get, ("weak", "moon"))
        assert moon.source_robot == weak.target_robot
        assert len(moon.target_robot.shifts) == shifts


def test_a_claim_on_forgetting_scores_a_lone_task_and_changes_no_key(write):
    claimed = STUDY.replace(", after: weak", "").replace("metric:", "tasks: moon, metric:")
    plain, asked = (make_plan(write(text)) for text in (claimed.partition("claims")[0], claimed))
    assert [run.key for run in plain.runs] == [run.key for run in asked.runs]
    assert [n for n, t in asked.study.transfer.tasks.items() if t.is_scored_on_source] == ["moon"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("x0.5}", "x0.5}, after: moon", "cycle: moon after weak after moon"),
        ("after: weak", "after: moon", "cycle: moon after moon"),
        ("after: weak", "after: week", "weak"),
        ("x0.5", "{sweep: [x0.5, x2]}", "is a sweep"),
        ("x0.5", "{uniform: [x0.5, x2]}", "has ranges"),
        ("x0.5}", "x0.5}, methods: [zero-shot, scratch]", "does not run on 'weak'"),
        ("moon: {robot: Hopper", "moon: {robot: Ant", "same `robot`"),
        ("after: weak", "after: weak, source: {gravity: -3}", "Remove `source`"),
        ("after: weak", "after: weak, history: 2", "same `history`"),
        ("after: weak", "after: weak, ppo: {hidden: [8]}", "has other layers"),
    ],
)
def test_a_sequence_that_cannot_work_is_refused(write, old, new, message):
    with pytest.raises(InputError, match=message):
        check_study(make_plan(write(STUDY.replace(old, new))))
