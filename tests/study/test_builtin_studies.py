"""The studies in params/: their seeds, the runs that they share, and the paper's settings."""

import csv
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

from carryover.matrixrl.settings import METHOD_KINDS
from carryover.staleness.revisions import expand
from carryover.study.entries import builtin_task
from carryover.study.load import load_study
from carryover.study.methods import BUILTIN_METHODS, settings_of
from carryover.study.run import list_runs
from carryover.study.transfer import MethodEntry
from carryover.workflow.plan import builtin_studies

PARAMS = Path(__file__).parents[2] / "params"
TUNED = {"scratch", "warm-start", "atl", "kickstarting", "jump-start", "residual"}


def builtin(name):
    return load_study(builtin_studies()[name])[0]


def runs(name):
    return expand(builtin(name))


@pytest.mark.parametrize("path", sorted(PARAMS.rglob("*.yaml")), ids=lambda path: path.stem)
def test_tuning_studies_alone_use_the_tuning_seeds(path):
    seeds = load_study(path)[0].seeds
    assert {seed >= 1000 for seed in seeds} == {path.parent.name == "tuning"}


def test_standard_reuses_the_runs_of_atl():
    tasks, keys = builtin("standard").transfer.tasks, {run.key for run in runs("standard")}
    shared = [run for run in runs("atl") if run.task in tasks]
    assert len(shared) > 100
    assert [run.name for run in shared if run.key not in keys] == []


def test_the_papers_networks_have_the_weights_of_its_table_ii():
    table = {
        "grippy-hopper": (12, 3, 10530),
        "fat-walker": (18, 6, 28320),
        "fat-cheetah": (17, 6, 26250),
        "crippled-cheetah": (17, 6, 26250),
    }
    tasks = load_study(PARAMS / "paper.yaml")[0].transfer.tasks
    assert {name for name, task in tasks.items() if not task.is_control} == table.keys()
    for name, (inputs, outputs, weights) in table.items():
        widths = (inputs, *tasks[name].ppo.hidden, outputs)
        assert sum(n * m for n, m in pairwise(widths)) == weights


def best_rows(name):
    best = (PARAMS.parent / f"benchmarks/results/{name}.csv").read_text(encoding="utf-8")
    return list(csv.DictReader(best.splitlines()))


def winners(name, task):
    """Each sweep's winner on a task, or over all for "*", from the search's committed summary."""
    study = builtin(name)
    tried = (study.transfer or study.meta).methods
    rows = [row for row in best_rows(name) if row["task"] == task]
    assert len(set(Counter(one.base for one in study.swept).values())) == 1
    return {row["sweep"]: tried[row["method"]] for row in rows}


def test_the_methods_own_defaults_won_equal_searches():
    won = winners("tune-options", "*")
    assert {kind: entry.settings for kind, entry in won.items()} == {
        kind: settings_of(kind)() for kind in TUNED - {"scratch"}
    }


@pytest.mark.parametrize(
    ("search", "task", "robot"),
    [
        ("tune-ppo-cheetah", "*", "rewired-cheetah"),
        ("tune-ppo-walker-hopper", "fat-walker", "fat-walker"),
        ("tune-ppo-walker-hopper", "grippy-hopper", "slippery-hopper"),
    ],
)
def test_the_methods_defaults_for_ppo_won_equal_searches(search, task, robot):
    won, task = winners(search, task), builtin_task(robot)
    assert {kind: entry.learning_on(task) for kind, entry in won.items()} == {
        kind: MethodEntry(settings=settings_of(kind)()).learning_on(task) for kind in TUNED
    }


@pytest.mark.parametrize("kind", BUILTIN_METHODS)
def test_every_method_that_learns_by_ppo_on_the_target_alone_has_tuned_defaults(kind):
    settings = settings_of(kind)()
    learners = getattr(settings.method_class(), "works_with", ()) or ["ppo"]
    must = "ppo" in learners and settings.cost > 0 and not hasattr(settings, "simulator_steps")
    assert bool(MethodEntry(settings=settings).defaults_on(builtin_task("fat-cheetah"))) == must


@pytest.mark.parametrize("name", ["tuned-families", "quick"])
def test_a_familys_own_settings_won_equal_searches(name):
    part = builtin(name).meta
    tuned = [label for label, family in part.families.items() if family.methods]
    assert tuned == (["bridges"] if name == "quick" else [*builtin("tune-ridge").meta.families])
    for family in tuned:
        used = {method: part.run(family, method).method for method in part.methods}
        assert used == winners("tune-ridge", family)


def test_the_demos_settings_of_ppo_won_equal_searches():
    methods, task = builtin("quick").transfer.methods, builtin_task("fat-cheetah")
    assert {label: m.learning_on(task) for label, m in winners("tune-quick", "*").items()} == {
        label: m.learning_on(task) for label, m in methods.items() if label != "zero-shot"
    }


def winning_runs(search):
    """The winner's run, by task and method. No winner may lie at the edge of its grid."""
    rows = [row for row in best_rows(search) if row["task"] != "*"]
    assert {row["at_edge"] for row in rows} == {"False"}
    tried = {(run.task, run.method): run.spec for run in list_runs(builtin(search))}
    return {(r["task"], r["sweep"].split(".")[0]): tried[r["task"], r["method"]] for r in rows}


TUNED_IN_ATL = ("scratch", "warm-start", "atl", "atl-source")
TOO_SLOW_TO_TUNE = ("calibrate", "darc", "domain-randomisation", "sac-scratch", "sac-tune", "par")


@pytest.mark.parametrize(
    ("name", "exempt"), [("atl", ()), ("standard", (*TUNED_IN_ATL, *TOO_SLOW_TO_TUNE))]
)
def test_each_method_has_the_winner_of_its_two_searches(name, exempt):
    first, second = winning_runs(f"tune-{name}"), winning_runs(f"tune-{name}-rates")
    skipped = ("source", "zero-shot", *exempt)
    runs = [run for run in list_runs(builtin(name)) if run.method not in skipped]
    assert {(run.task, run.method): run.spec for run in runs} == second
    assert all(first[n].ppo.initial_log_std == second[n].ppo.initial_log_std for n in second)


def test_tuned_defaults_yield_to_the_study_and_reach_the_methods_that_match(write):
    write("import carryover\nclass Mine(carryover.Method): pass", "mine.py")
    study = """
        seeds: 1
        transfer:
          tasks: {fat-cheetah: , slow: {kind: fat-cheetah, ppo: {learning_rate: 1e-5}}}
          methods:
            scratch:
            warm-start:
            mine: {kind: "mine:Mine"}
            held: {kind: atl, beta: 0}
            warm: {kind: atl, start: source}
            atl:
            atl-printed:
            own: {kind: scratch, ppo: {learning_rate: 1e-4}}
        """
    found = expand(load_study(write(study))[0])
    ppo = {run.method: run.spec.ppo for run in found if run.task == "fat-cheetah"}
    assert ppo["scratch"] == ppo["mine"] == ppo["held"] != builtin_task("fat-cheetah").ppo
    assert ppo["warm-start"] == ppo["warm"]
    assert ppo["atl-printed"] == ppo["atl"]
    assert {run.spec.ppo.learning_rate for run in found if run.task == "slow"} == {1e-5, 1e-4}
    sources = [run.source for run in found if run.task == "fat-cheetah" and run.source]
    assert {source.spec.ppo for source in sources} == {builtin_task("fat-cheetah").ppo}


def test_matrixrls_default_scales_won_equal_searches():
    assert winners("tune-meta", "*") == {kind: method() for kind, method in METHOD_KINDS.items()}


def test_the_controls_hold_every_method():
    study = load_study(PARAMS / "controls.yaml")[0]
    assert {run.spec.method.kind for run in expand(study)} == {*BUILTIN_METHODS, *METHOD_KINDS}


@pytest.mark.parametrize(
    ("name", "robot"), [("tune-cheetah", "fat-cheetah"), ("tune-hopper", "grippy-hopper")]
)
def test_a_robots_ppo_defaults_are_in_its_search(name, robot):
    part = builtin(name).transfer
    (task,) = part.tasks.values()
    assert builtin_task(robot).ppo in [m.learning_on(task)["ppo"] for m in part.methods.values()]


@pytest.mark.parametrize("name", builtin_studies())
def test_every_curve_has_ten_points_and_every_final_return_ten_episodes(name):
    specs = [run.spec for run in list_runs(builtin(name)) if getattr(run.spec, "steps", 0)]
    assert all(spec.evaluation.points >= 10 for spec in specs)
    assert name == "smoke" or all(spec.evaluation.final_episodes >= 10 for spec in specs)
