"""The studies in params/: their seeds, the runs that they share, and the paper's settings."""

import csv
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import pytest

from carryover.runs.keys import expand
from carryover.study.entries import builtin_task
from carryover.study.load import load_study
from carryover.study.meta import METHOD_KINDS
from carryover.study.methods import BUILTIN_METHODS

PARAMS = Path(__file__).parents[2] / "params"


def runs(name):
    return expand(load_study(PARAMS / f"{name}.yaml")[0])


@pytest.mark.parametrize("path", sorted(PARAMS.glob("*.yaml")), ids=lambda path: path.stem)
def test_tuning_studies_alone_use_the_tuning_seeds(path):
    seeds = load_study(path)[0].seeds
    assert {seed >= 1000 for seed in seeds} == {path.stem.startswith("tune-")}


@pytest.mark.parametrize(
    ("study", "larger", "unshared"),
    [
        ("standard", "extended", lambda run: run.part == "meta"),
        ("families", "standard", lambda run: False),
        ("misfit", "extended", lambda run: False),
        ("extended-fat-cheetah", "extended", lambda run: False),
        ("extended-crippled-icy", "extended", lambda run: False),
        ("paper-cheetahs", "paper", lambda run: False),
        ("paper-hopper", "paper", lambda run: False),
        ("paper-walker", "paper", lambda run: False),
        ("calibration", "standard", lambda run: run.method == "scratch"),
    ],
)
def test_a_larger_study_reuses_the_runs_of_a_smaller(study, larger, unshared):
    keys = {run.key for run in runs(larger)}
    assert [run.name for run in runs(study) if (run.key in keys) == unshared(run)] == []


def test_the_papers_networks_have_the_weights_of_its_table_ii():
    table = {
        "grippy-hopper": (12, 3, 10530),
        "fat-walker": (18, 6, 28320),
        "fat-cheetah": (17, 6, 26250),
        "crippled-cheetah": (17, 6, 26250),
    }
    tasks = load_study(PARAMS / "paper.yaml")[0].transfer.tasks
    assert tasks.keys() == table.keys()
    for name, (inputs, outputs, weights) in table.items():
        widths = (inputs, *tasks[name].ppo.hidden, outputs)
        assert sum(n * m for n, m in pairwise(widths)) == weights


def winners(name):
    """The methods of a tuning study that won their sweeps over all of its tasks."""
    part = load_study(PARAMS / f"{name}.yaml")[0].transfer
    best = (PARAMS.parent / "results" / name / "tables/best.csv").read_text(encoding="utf-8")
    rows = csv.DictReader(best.splitlines())
    return part, [part.methods[row["method"]] for row in rows if row["task"] == "*"]


def test_every_methods_defaults_are_in_a_search_of_the_same_size():
    tried = defaultdict(list)
    for name in ("tune-atl", "tune-methods"):
        part = load_study(PARAMS / f"{name}.yaml")[0].transfer
        assert {task: settings.target_steps for task, settings in part.tasks.items()} == {
            "fat-cheetah": 200_000,
            "crippled-cheetah": 200_000,
        }
        for method in part.methods.values():
            changed = method.settings.model_dump(exclude_defaults=True, exclude={"simulator_steps"})
            tried[method.settings.kind].append(changed | method.ppo)
    assert {len(settings) for settings in tried.values()} == {4}
    assert {"credit": "shared", "source_action": "sampled", "sigma": 0.5} in tried.pop("atl")
    # `par` has ODRL's settings, and the other three have none of their own.
    others = {"atl", "par", "sac-tune", "scratch", "zero-shot"}
    assert {kind for kind in tried if {} in tried[kind]} == set(BUILTIN_METHODS) - others


def test_quick_on_other_seeds_differs_in_its_seeds_alone():
    first, again = (load_study(PARAMS / f"{n}.yaml")[0] for n in ("quick", "quick-other-seeds"))
    assert list(again.seeds) == [5, 6, 7, 8, 9]
    assert (again.transfer, again.meta) == (first.transfer, first.meta)


def test_standard_on_other_seeds_has_its_robots_and_all_but_calibrate():
    path = PARAMS / "standard-other-seeds.yaml"
    first, again = load_study(PARAMS / "standard.yaml")[0], load_study(path)[0]
    assert list(again.seeds) == [5, 6, 7, 8, 9]
    expected = first.transfer.model_dump(exclude={"methods": {"calibrate"}})
    assert again.transfer.model_dump() == expected


def test_the_shift_sweep_races_the_winners_of_equal_searches():
    part, won = winners("tune-atl-baselines")
    racers = load_study(PARAMS / "shift-sweep.yaml")[0].transfer
    task = racers.tasks["shift-1"]
    assert len(part.methods) == 4 * len(won)
    assert {m.settings.kind: (m.settings, m.learning_on(task)["ppo"]) for m in won} == {
        label: (m.settings, m.learning_on(task)["ppo"]) for label, m in racers.methods.items()
    }


@pytest.mark.parametrize("family", ["riverswim", "random"])
def test_the_tuned_estimators_won_equal_searches(family):
    tried = load_study(PARAMS / "tune-ridge.yaml")[0].meta.methods
    best = (PARAMS.parent / "results/tune-ridge/tables/best.csv").read_text(encoding="utf-8")
    rows = csv.DictReader(best.splitlines())
    won = {row["sweep"]: tried[row["method"]] for row in rows if row["task"] == family}
    assert won == load_study(PARAMS / f"tuned-{family}.yaml")[0].meta.methods
    assert len(tried) == 16 * len(won)


def test_the_controls_hold_every_method():
    study = load_study(PARAMS / "controls.yaml")[0]
    assert {run.spec.method.kind for run in expand(study)} == {*BUILTIN_METHODS, *METHOD_KINDS}


@pytest.mark.parametrize(
    ("name", "builtin"), [("tune-cheetah", "fat-cheetah"), ("tune-hopper", "grippy-hopper")]
)
def test_a_robots_ppo_defaults_are_in_its_search(name, builtin):
    part = load_study(PARAMS / f"{name}.yaml")[0].transfer
    (task,) = part.tasks.values()
    assert builtin_task(builtin).ppo in [m.learning_on(task)["ppo"] for m in part.methods.values()]
