"""The keys of a user's own paper: names, claims, figures and external curves."""

import re
from pathlib import Path

import pytest

from carryover import InputError
from carryover.staleness.revisions import expand
from carryover.study.load import load_study

STUDY = """\
seeds: 2
transfer:
  target_steps: 100
  evaluation: {points: 2}
  tasks:
    ice: {kind: icy-cheetah}
    fat-cheetah:
  methods:
    scratch:
    ours: {kind: warm-start}
    theirs: {kind: external, curves: theirs.csv}
claims:
  faster:
    method: ours
    beats: scratch
    metric: area
figures:
  main: {kind: learning-curves, methods: [ours]}
"""
CURVES = "task,seed,steps,return\nice,7,0,1.5\nice,7,40,5.5\nice,7,120,13.5\n"


@pytest.fixture
def load(write):
    def load(study=STUDY, curves=CURVES):
        write(curves, "theirs.csv")
        return load_study(write(study))[0]

    return load


def test_no_key_of_a_paper_reaches_a_run(load, write):
    write("import carryover\nclass Mine(carryover.Method): ...", "mine.py")
    plain = (
        "transfer: {tasks: {fat-cheetah: {%s}}, methods: {scratch: , m: {%s kind: 'mine:Mine'}}}"
    )
    plain += "\nmeta: {families: {riverswim: {%s}}, methods: {oracle: {%s}}}\n"
    paper = plain % ("name: A", "name: B,", "name: C", "name: D") + (
        "title: T\nbaseline: m\nclaims: {c: {method: m, beats: scratch}}\nfigures: [paired-area]"
    )
    first, second = load(plain % ("", "", "", "")), load(paper)
    assert [run.key for run in expand(first)] == [run.key for run in expand(second)]
    assert second.task_names == {"fat-cheetah": "A", "riverswim": "C"}


def test_each_value_of_a_sweep_gets_its_name(load):
    swept = "ours: {name: Ours, kind: residual, ppo: {epochs: {sweep: [1, 2]}}}"
    study = load(STUDY.replace("ours: {kind: warm-start}", swept).replace("d: ours", "d: theirs"))
    assert study.method_names["ours@ppo.epochs=2"] == "Ours (ppo.epochs=2)"
    assert study.figures["main"].methods == ("ours@ppo.epochs=1", "ours@ppo.epochs=2")


@pytest.mark.parametrize(
    "curves",
    [
        CURVES,
        "\ufeffResults\r\n\r\nReturn;STEPS;Seed;Task\r\n13,5;120;7;Ice\r\n1,5;0;7;ICE\r\n5,5;40;7;ice\r\n",
        CURVES.replace("return\n", "return\n,,env steps,-\n") + "Total,,160,20.5",
        CURVES.replace("task", "method,task").replace("ice", "Theirs,ice") + "source,Ant-v5,0,0,0",
    ],
)
def test_external_curves_are_read_onto_the_grid(load, curves):
    (found,) = load(curves=curves).external["theirs"].values()
    assert (found.steps, found.returns) == ((0, 50, 100), {7: (1.5, 6.5, 11.5)})


SAC = "method,task,seed,steps,return\n" + "".join(
    f"theirs,ice,{seed},{steps},{steps / 8}\n" for seed in (0, 1, 2) for steps in (0, 40, 80, 2000)
)


@pytest.mark.parametrize(
    ("curves", "message"),
    [
        (SAC.replace("theirs", "td3"), "unknown method 'theirs'.* td3. Say whose rows"),
        (SAC.replace("theirs", "td3").replace("method", "algo"), "Say whose rows"),
        (SAC.replace("theirs,ice,1,40", "thiers,ice,1,40"), "line 7: the method 'thiers'"),
        (SAC.replace("theirs,ice,1,40", ",ice,1,40"), "line 7: method is empty"),
        (SAC.replace("ice,1,2000", "ice,11,2000"), "line 9: seed 11 has this row alone"),
        (SAC.replace("ice,1,80", "ice,1,8"), "line 8: seed 1 alone has 8 steps"),
        (SAC.replace("steps", "steps (k)"), "the unit of steps is 'k'"),
    ],
)
def test_curves_of_another_method_or_with_a_slip_are_refused(load, curves, message):
    with pytest.raises(InputError, match=message):
        load(curves=curves)


def test_curves_may_have_thousands_separators_and_a_method_that_the_study_names(load):
    named = STUDY.replace(".csv}", ".csv, method: td3}"), SAC.replace("theirs", "td3")
    european = SAC.replace(",", ";").replace(".", ",").replace("2000", "2.000")
    for study, curves in (named, (STUDY, SAC.replace("2000", '"2,000"')), (STUDY, european)):
        assert load(study, curves).external["theirs"]["ice"].returns[2] == (0, 6.25, 12.5)


def test_external_curves_are_never_extrapolated(load):
    late = load(curves=CURVES.replace("ice,7,0,1.5\n", "")).external["theirs"]["ice"]
    assert late.steps == (50, 100)
    short = load(STUDY.replace(".csv}", ".csv, target_steps: 40}"), CURVES.rpartition("ice")[0])
    assert short.external["theirs"]["ice"].steps == (0, 20, 40)


def test_a_part_of_a_study_takes_its_own_tasks_curves(load, write):
    load(curves=CURVES + "fat-cheetah,1,0,0\nfat-cheetah,1,100,0")
    part = load_study(write("part_of: study.yaml\ntasks: [ice]", "part.yaml"))[0]
    assert (list(part.external["theirs"]), part.claims) == (["ice"], {})


def test_tuning_is_counted_from_the_study_that_did_it(load, write):
    tried = "methods: {w: {kind: warm-start, ppo: {epochs: {sweep: [1, 2, 3]}}}}"
    write(f"seeds: [1000, 1001]\ntransfer: {{tasks: [fat-cheetah], {tried}}}", "tune.yaml")
    (tuning,) = load(STUDY + "tuned_in: tune.yaml").tuning
    assert (tuning.method, tuning.settings, tuning.runs) == ("ours", 0, 0)
    # Two of its settings have run, on one seed. It no longer has the third row's.
    labels = [*load_study(Path("tune.yaml"))[0].methods()[:2], "w@epochs=9"]
    rows = "".join(f"fat-cheetah,{label},1001\n" for label in labels)
    write(f"task,method,seed\n{rows}", "results/tune/tables/runs.csv")
    (tuning,) = load(STUDY + "tuned_in: tune.yaml").tuning
    assert (tuning.settings, tuning.seeds, tuning.runs) == (2, (1001,), 2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("method: ours", "method: our", "line 14: .*unknown method 'our'. Did you mean 'ours'"),
        ("beats: scratch", "beats: [scratch, sac]", "line 15: .*unknown method 'sac'"),
        ("beats: scratch", "beats: ours", "line 15: .*cannot beat itself"),
        ("metric: area", "metric: aera", "line 16: .*unknown metric 'aera'. Did you mean 'area'"),
        ("metric: area", "tasks: [icy]", "line 16: .*unknown task 'icy'"),
        ("metric: area", "by: -1", "line 16: claims.faster.by"),
        (
            "scratch\n    metric: area",
            "theirs\n    tasks: fat-cheetah",
            "line 16: .*not all run on",
        ),
        ("seeds: 2", "baseline: sac", "line 1: baseline: unknown transfer method 'sac'"),
        ("seeds: 2", "title: 2024", "line 1: title: .*Put it in quotes"),
        ("seeds: 2", "tuned_in: absent.yaml", "line 1: tuned_in: .*no such file"),
        ("  target_steps: 100", "  baseline: ours", "line 3: .*top of the study"),
        ("warm-start}", "warm-start, name: scratch}", "line 10: .*'scratch' is shown as"),
        ("[ours]}", "[ours], y_label: [A, B]}", "line 18: .*one for each scalar"),
        ("[ours]}", "[our]}", "line 18: .*unknown method 'our'"),
        ("learning-curves", "curves", "line 18: .*unknown figure.*Valid:.* learning-curves"),
        ("learning-curves", "beta", "line 18: .*unknown figure of this study 'beta'"),
        ("learning-curves", "'plots:bars'", "line 18: .*no plots.py"),
        ("theirs.csv", "other.csv", "line 11: .*no file other.csv"),
        ("ice,7,40", "icy,7,40", "line 11: .*theirs.csv: line 3: unknown task 'icy'"),
        ("ice,7,40", "ice,7,0", "line 11: .*theirs.csv: line 3: this repeats .* line 2"),
        ("ice,7,40", "ice,7.5,40", "line 11: .*theirs.csv: line 3: seeds must be whole"),
        ("7,120", "7,99", "line 11: .*stops at 99 steps, short of the budget of 100"),
    ],
)
def test_check_refuses_with_the_line(write, command, old, new, message):
    write(CURVES.replace(old, new), "theirs.csv")
    done = command("check", write(STUDY.replace(old, new)))
    assert done.status == 2 and re.search(message, done.err), done.err


def test_the_manuals_study_loads(load, write):
    page = (Path(__file__).parents[2] / "docs/paper.md").read_text("utf-8")
    write("", "method.py"), write("", "plots.py")
    curves = "task,seed,steps,return\nheavy,0,0,0\nheavy,0,1e6,1"
    study = load(re.search(r"```yaml\n(title:.*?)```", page, re.S)[1], curves)
    assert study.claims and study.figures and study.external
