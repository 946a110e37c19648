"""The studies in results/, held to the code, to their DVC locks and to a size."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from carryover.analysis.files import read_table
from carryover.workflow.dvc_stage import stage_text
from carryover.workflow.plan import make_plan
from carryover.workflow.study_record import RECORD, describe_plan, study_differences

ROOT = Path(__file__).parents[1]
if not (ROOT / ".git").exists():
    pytest.skip("only git knows which results are published", allow_module_level=True)
TRACKED = subprocess.check_output(["git", "ls-files", "results"], cwd=ROOT, text=True).splitlines()
PUBLISHED = sorted({Path(path).parts[1] for path in TRACKED})


@pytest.fixture(params=PUBLISHED)
def plan(request, monkeypatch):
    monkeypatch.chdir(ROOT)
    return make_plan(Path(f"params/{request.param}.yaml"))


def test_a_published_studys_keys_are_those_of_the_code(plan):
    """After a failure, run `make reproduce STUDY=NAME` and commit, or remove the results."""
    runs = read_table(plan.results / "tables/runs.csv")
    assert set(runs["path"]) == {run.path for run in plan.runs}
    record = json.loads((plan.results / "tables" / RECORD).read_bytes())
    assert record.pop("digests") == dict(zip(runs["path"], runs["digest"], strict=True))
    now = describe_plan(plan)
    assert list(study_differences(record.pop("study"), now.pop("study"))) == []
    assert record == now


def test_the_lock_is_that_of_the_tables_and_the_remote_has_its_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    plan = make_plan(Path("params/quick.yaml"))
    assert Path("dvc.yaml").read_text() == stage_text(plan, Path())
    outs = {
        out["path"]: out["md5"] for out in YAML().load(Path("dvc.lock"))["stages"]["study"]["outs"]
    }
    listing = outs["results/quick/runs"]
    files = json.loads(Path("remote/files/md5", listing[:2], listing[2:]).read_bytes())
    stored = subprocess.check_output(["git", "ls-files", "remote"], text=True).splitlines()
    assert {"".join(Path(path).parts[-2:]) for path in stored} == {
        listing,
        *(f["md5"] for f in files),
    }
    assert {f"runs/{Path(file['relpath']).parent}" for file in files} == {
        run.path for run in plan.runs
    }
    assert sum(Path(path).stat().st_size for path in stored) < 15e6
    tables = plan.results / "tables"
    # DVC's hash of a folder is that of this list of its files.
    files = [
        {"md5": hashlib.md5(path.read_bytes()).hexdigest(), "relpath": path.name}
        for path in map(Path, TRACKED)
        if path.parent == tables
    ]
    hashed = hashlib.md5(json.dumps(files).encode()).hexdigest()
    assert outs[str(tables)] == f"{hashed}.dir"


def test_git_holds_under_15_mb_and_only_the_figures_that_the_manual_shows():
    assert sum((ROOT / path).stat().st_size for path in TRACKED) < 15e6
    pages = (page.read_text("utf-8") for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    shown = set(re.findall(r"!\[.*?\]\((?:\.\./)?(results/.*?)\)", "".join(pages)))
    kept = re.compile(r"results/[^/]+/(tables/.*|written\.json)")
    assert {path for path in TRACKED if not kept.fullmatch(path)} == shown


def redraw(folder):
    command = [sys.executable, "-m", "carryover.cli.redraw", "quick.yaml"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.fixture
def tables_alone(tmp_path):
    shutil.copy(ROOT / "params/quick.yaml", tmp_path)
    shutil.copytree(ROOT / "results/quick/tables", tmp_path / "results/quick/tables")
    return tmp_path


def test_published_tables_give_the_figures_that_their_runs_gave(tables_alone):
    done = redraw(tables_alone)
    assert done.returncode == 0, done.stderr
    out = tables_alone / "results/quick/.build/from-tables"
    written = json.loads((ROOT / "results/quick/written.json").read_bytes())["files"]
    assert {name for name, _ in written if name.startswith("figures/")} == {
        f"figures/{path.name}" for path in (out / "figures").iterdir()
    }
    # Other versions of matplotlib and FreeType give other pixels, so the numbers are compared.
    for name, checksum in written:
        if name.startswith("figures/") and name.endswith(".csv"):
            assert hashlib.sha256((out / name).read_bytes()).hexdigest() == checksum
    assert "drawn from the tables alone" in (out / "report.html").read_text("utf-8")


def test_the_tables_of_another_study_are_not_drawn(tables_alone):
    study = tables_alone / "quick.yaml"
    study.write_text(study.read_text().replace("seeds: 5", "seeds: 4"))
    done = redraw(tables_alone)
    assert done.returncode == 2
    assert "make reproduce STUDY=quick" in done.stderr


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("{", "", "study.json is missing or damaged"),
        ('"code": {', '"code": 1, "": {', "study.json is missing or damaged"),
        ('"format": 1', '"format": 2', "newer release"),
    ],
)
def test_tables_whose_record_cannot_be_read_are_not_drawn(tables_alone, old, new, cause):
    record = tables_alone / "results/quick/tables" / RECORD
    record.write_text(record.read_text().replace(old, new, 1))
    done = redraw(tables_alone)
    assert done.returncode == 2
    assert cause in done.stderr
