"""What released versions stored: tests/released holds their studies and results."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import carryover
from carryover.store.folder import open_run

RELEASED = Path(__file__).parents[1] / "released"
RUNS = Path("results/old/runs")


@pytest.fixture(autouse=True)
def released(write):
    shutil.copytree(RELEASED, Path(), dirs_exist_ok=True)


def test_runs_and_tables_of_format_1_open_whole(command, write):
    tables = carryover.load_results("results/old")
    assert {path.stem for path in RELEASED.glob("results/old/tables/*.csv")} == tables.keys()
    assert tables["progress"].query("method == 'stay-close'")["gap"].notna().all()
    folder = next(RUNS.glob("moon/atl/*"))
    assert json.loads((folder / "run.json").read_text())["format"] == 1
    assert carryover.load_policy(folder)(np.zeros(7)).shape == (1,)
    assert carryover.load_weights(folder) == {}
    recorded = json.loads((folder / "result.json").read_text())["final_return"]
    score = json.loads(command("evaluate", folder, "--json").out)["return"]
    assert score == pytest.approx(recorded, rel=1e-2)
    assert command("verify", "old.yaml").status == 3
    text = Path("old.yaml").read_text().replace("moon: {", f"moon: {{source_policy: {folder}, ")
    assert (
        command("train", write(text, "new.yaml"), "--task", "moon", "--method", "stay-close").status
        == 0
    )


def test_runs_and_tables_of_format_2_open_whole_and_say_why_they_would_retrain(command):
    results = Path("results/second")
    tables = carryover.load_results(results)
    assert {path.stem for path in results.glob("tables/*.csv")} == tables.keys()
    assert set(tables["progress"]["method"]) == {"source", "atl", "stay-close"}
    for folder in results.glob("runs/moon/*/*"):
        recorded = json.loads((folder / "result.json").read_text())["final_return"]
        score = json.loads(command("evaluate", folder, "--json").out)["return"]
        assert score == pytest.approx(recorded, rel=1e-2)
    planned = command("run", "second.yaml", "--dry-run").out
    assert "moon/atl/seed0" in planned
    assert "code changed" in next(line for line in planned.splitlines() if "source/seed0" in line)
    done = command("verify", "second.yaml")
    assert done.status == 3 and "other code" in done.out


def test_release_0_3s_runs_open_whole_with_their_provenance(command):
    results = Path("results/third")
    tables = carryover.load_results(results)
    assert {path.stem for path in results.glob("tables/*.csv")} == tables.keys()
    runs = {row.method: open_run(results / row.path) for row in tables["runs"].itertuples()}
    assert [run.digest for run in runs.values()] == list(tables["runs"]["digest"])
    assert {run.provenance["commit"][:7] for run in runs.values()} == {"a08aab7"}
    mine = runs["stay-close"]
    assert {"kind": "record", "name": "format", "content": "2"} in mine.json("reads.json")
    score = json.loads(command("evaluate", mine.folder, "--json").out)["return"]
    assert score == pytest.approx(mine.json("result.json")["final_return"], rel=1e-2)
    planned = command("run", "third.yaml", "--dry-run").out
    assert planned.count("code changed") == 3
    (runs["low-bias"].folder / "provenance.json").unlink()
    assert "provenance.json is missing" in command("run", "third.yaml", "--dry-run").out


def test_a_study_retrains_runs_of_format_1_says_why_and_keeps_them(command):
    shutil.rmtree("results/second")
    shutil.rmtree("results/third")
    old = {path: path.read_bytes() for path in RUNS.rglob("*.*")}
    summary = Path("results/old/tables/summary.csv").read_bytes()
    assert command("run", "old.yaml", "--dry-run").out.count("stored in format 1") == 4
    assert "4 trained" in command("run", "old.yaml").out
    assert "0 unused" in command("prune", "--yes").out
    assert {path: path.read_bytes() for path in old} == old
    assert Path("results/old/kept/tables/summary.csv").read_bytes() == summary
    assert "moon" in command("compare", RELEASED / "results/old", "results/old").out
