"""`verify` on tables that came without their runs, and `run --only`."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from carryover import InputError
from carryover.learners.ppo.settings import METHOD_DEFAULTS

STUDY = """\
seeds: 2
transfer:
  source_steps: 128
  target_steps: 128
  ppo: {environments: 4}
  evaluation: {points: 2, episodes: 1}
  tasks:
    moon: {robot: Hopper-v5, shift: {gravity: -5}}
  methods: [zero-shot, scratch]
meta:
  episodes: 4
  horizon: 4
  train_tasks: 1
  test_tasks: 1
  probe_tasks: 1
  families: [riverswim]
  methods: [no-bias, oracle]
"""
TABLES = Path("results/study/tables")


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    (folder / "study.yaml").write_text(STUDY)
    command = [Path(sys.executable).with_name("carryover"), "run", "study.yaml"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def verify(published, write, command):
    """In a folder that has the study file and its tables alone."""
    write(STUDY)
    shutil.copytree(published / TABLES, TABLES)

    def verify(*arguments):
        before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        done = command("verify", "study.yaml", "--json", *arguments)
        assert before == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        return done.status, json.loads(done.out) if done.out else done.err

    return verify


def change(name, column, value, **where):
    table = pd.read_csv(TABLES / f"{name}.csv", dtype=str, keep_default_na=False)
    rows = table.index[(table[list(where)] == list(where.values())).all(axis=1)]
    if column:
        table.loc[rows[-1], column] = value
    else:
        table = table.drop(rows)
    table.to_csv(TABLES / f"{name}.csv", index=False)


def test_untouched_tables_are_the_same(verify):
    status, found = verify()
    assert (status, found["verdict"], found["problems"]) == (0, "same", [])
    assert len([run for run in found["runs"] if run["method"] != "source"]) == 3
    assert all(run["expected"] == run["got"] for run in found["runs"])
    status, found = verify("--only", "zero-shot/seed1")
    assert (status, [run["method"] for run in found["runs"]]) == (0, ["source", "zero-shot"])


def test_each_sample_is_fresh_and_its_seed_repeats_it(verify, command, monkeypatch):
    samples = []

    def note(runs, *_):
        samples.append([run.name for run in runs])
        raise InputError("not trained")

    monkeypatch.setattr("carryover.verification.verify.retrain", note)
    seeds = [re.search(r"--seed (\d+)", command("verify", "study.yaml").out)[1] for _ in range(2)]
    for seed in (*seeds, 0, 1):
        command("verify", "study.yaml", "--seed", seed)
    assert seeds[0] != seeds[1] and samples[:2] == samples[2:4] and samples[4] != samples[5]


@pytest.mark.parametrize("with_checksums", [True, False])
def test_an_edited_number_in_the_latex_or_the_report_is_named(verify, published, with_checksums):
    ignored = ["runs", ".build", *["written.json"] * (not with_checksums)]
    shutil.copytree(published / "results", "results", ignore=lambda *_: ignored, dirs_exist_ok=True)
    names = ["latex/macros.tex", "latex/results.tex", "report.html"]
    names += [
        "latex/appendix.tex",
        "figures/learning-curves.csv",
        "tables/physics.csv",
    ] * with_checksums
    for path in (TABLES.parent / name for name in names):
        path.write_bytes(path.read_bytes().replace(b"1", b"7"))
    status, found = verify("--only", "oracle/seed0")
    named = {problem.split()[0] for problem in found["problems"]}
    assert (status, named - {"latex/physics.csv", "latex/physics.tex"}) == (1, set(names))


RUN = {"method": "scratch", "seed": "1"}
TAMPERINGS = {
    "a digest": (("runs", "digest", "0" * 16), RUN, "digest of .*moon/scratch/seed1"),
    "another run's digest": (("runs", "digest", "f"), {"method": "oracle"}, "oracle/seed1"),
    "a return": (
        ("curves", "return", "1"),
        RUN,
        "curves.csv: return of task moon.*seed 1, steps 128",
    ),
    "an update": (("progress", "kl", "1"), RUN, "progress.csv: kl of task moon, method scratch"),
    "a mean": (
        ("summary", "value", "9"),
        {"metric": "area"},
        "summary.csv: value of .*metric area",
    ),
    "a verdict": (
        ("claims", "verdict", "won"),
        {"task": "riverswim"},
        "claims.csv: verdict of claim",
    ),
    "a seed's curve": (
        ("curves", None, None),
        {"seed": "0"},
        "curves.csv lacks moon/scratch/seed0",
    ),
    "a seed's runs": (("runs", None, None), {"seed": "0"}, "runs.csv lacks: .*oracle/seed0"),
    "a row of the summary": (("summary", None, None), {"metric": "area"}, "summary.csv: from task"),
}


@pytest.mark.parametrize("case", TAMPERINGS)
def test_a_changed_table_differs_and_the_place_is_named(verify, case):
    edit, where, place = TAMPERINGS[case]
    change(*edit, **where)
    status, found = verify("--only", "scratch/seed1")
    assert (status, found["verdict"]) == (1, "differs")
    assert re.search(place, "\n".join(found["problems"]))


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [("-5", "-6", "moon.shift.gravity (-5.0 then, -6.0 now)"), ("seeds: 2", "seeds: 3", "seeds")],
)
def test_an_edited_study_differs(verify, write, old, new, place):
    write(STUDY.replace(old, new))
    status, found = verify()
    assert (status, place in found["problems"][0]) == (1, True)


def test_another_probe_or_revision_is_not_comparable(verify):
    runs, record = TABLES / "runs.csv", TABLES / "study.json"
    runs.write_text(re.sub(r"mujoco:\w+", "mujoco:000000", runs.read_text()))
    status, found = verify()
    assert (status, found["verdict"], found["runs"]) == (3, "not comparable", [])
    assert "in mujoco" in found["problems"][0]
    record.write_text(record.read_text().replace('"ppo": "', '"ppo": "an older '))
    status, found = verify()
    assert (status, "ppo (an older" in found["problems"][0]) == (3, True)


def test_bad_input_exits_2(verify):
    assert verify("--only", "nothing")[0] == 2
    shutil.rmtree("results")
    status, message = verify()
    assert (status, "there is no results/study/tables/runs.csv" in message) == (2, True)


def test_only_trains_and_reports_on_the_matching_runs(published, write, command):
    write(STUDY)
    done = command("run", "study.yaml", "--only", "zero-shot/seed1")
    assert "2 trained, 0 reused" in done.out
    assert "only" in done.out
    assert "zero-shot/seed1" in Path("results/study/report.html").read_text()
    part, whole = (pd.read_csv(folder / TABLES / "runs.csv") for folder in (Path(), published))
    assert part["method"].tolist() == ["source", "zero-shot"]
    assert set(part["digest"]) < set(whole["digest"])
    assert command("verify", "study.yaml").status == 0

    assert "1 trained" in command("run", "study.yaml", "--only", "source/seed0").out
    assert len(list(Path("results/study/runs").glob("*/*/*"))) == 3
    assert "7 of 10 runs would train" in command("run", "study.yaml", "--dry-run").out
    ragged = command("run", "study.yaml", "--only", "scratch/seed0", "--only", "zero-shot/seed1")
    assert (ragged.status, "leaves out moon/scratch/seed1" in ragged.err) == (2, True)


def test_tables_made_with_other_defaults_are_not_comparable(verify, monkeypatch):
    monkeypatch.setitem(METHOD_DEFAULTS["Hopper-v5"]["scratch"], "learning_rate", 0.5)
    status, told = verify()
    assert (status, told["runs"]) == (3, [])
    assert "the methods' defaults" in told["problems"][0]


def test_tables_from_before_a_learner_was_added_are_the_same(verify):
    record = json.loads((TABLES / "study.json").read_text())
    del record["study"]["transfer"]["tasks"]["moon"]["td3"]
    (TABLES / "study.json").write_text(json.dumps(record))
    assert verify("--sample", "1")[0] == 0
