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
from carryover.store.folder import open_run
from carryover.workflow.dvc_stage import stage_text
from carryover.workflow.plan import builtin_studies, make_plan
from carryover.workflow.published import outdated_note
from carryover.workflow.study_record import RECORD, describe_plan, study_differences

ROOT = Path(__file__).parents[1]
if not (ROOT / ".git").exists():
    pytest.skip("only git knows which results are published", allow_module_level=True)
TRACKED = subprocess.check_output(["git", "ls-files", "results"], cwd=ROOT, text=True).splitlines()
PUBLISHED = sorted({Path(path).parts[1] for path in TRACKED if "/tables/" in path})
OUTDATED = json.loads((ROOT / "results/outdated.json").read_bytes())
BASELINES = "results/standard-baselines/runs.dvc"


@pytest.fixture(params=PUBLISHED)
def plan(request, monkeypatch):
    monkeypatch.chdir(ROOT)
    return make_plan(builtin_studies()[request.param].relative_to(ROOT))


def test_a_published_studys_keys_are_those_of_the_code(plan):
    """After a failure, run `make reproduce STUDY=NAME` and commit, or list it in outdated.json."""
    runs = read_table(plan.results / "tables/runs.csv")
    is_current = set(runs["path"]) == {run.path for run in plan.runs}
    assert is_current == (plan.name not in OUTDATED)
    if not is_current:
        # Git exits with 128 in a shallow clone that lacks the commit.
        compared = ["git", "diff", "--quiet", OUTDATED[plan.name], "--", plan.results]
        assert subprocess.run(compared, check=False).returncode in (0, 128)
        assert OUTDATED[plan.name] in outdated_note(plan)
        return
    record = json.loads((plan.results / "tables" / RECORD).read_bytes())
    assert record.pop("digests") == dict(zip(runs["path"], runs["digest"], strict=True))
    now = describe_plan(plan)
    assert list(study_differences(record.pop("study"), now.pop("study"))) == []
    assert record == now


def listed(listing):
    return json.loads((ROOT / "remote/files/md5" / listing[:2] / listing[2:]).read_bytes())


def test_the_lock_is_that_of_the_tables_and_the_remote_has_its_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    plan = make_plan(Path("params/quick.yaml"))
    assert Path("dvc.yaml").read_text() == stage_text(plan, Path())
    outs = {
        out["path"]: out["md5"] for out in YAML().load(Path("dvc.lock"))["stages"]["study"]["outs"]
    }
    listings = outs["results/quick/runs"], YAML().load(Path(BASELINES))["outs"][0]["md5"]
    files, baselines = map(listed, listings)
    stored = subprocess.check_output(["git", "ls-files", "remote"], text=True).splitlines()
    assert {"".join(Path(path).parts[-2:]) for path in stored} == {
        *listings,
        *(file["md5"] for file in (*files, *baselines)),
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


def test_a_new_method_trains_alone_on_the_pulled_baselines(write, command):
    for name in ("remote", "examples"):
        shutil.copytree(ROOT / name, name)
    for name in (".dvc/config", "dvc.yaml", "dvc.lock", "params/quick.yaml", BASELINES):
        write((ROOT / name).read_bytes(), name)
    subprocess.run(["git", "init", "--quiet"], check=True)
    subprocess.run([sys.executable, "-m", "dvc", "pull", "--quiet"], check=True)

    pulled = Path(BASELINES).with_suffix("")
    runs = read_table(ROOT / "results/standard/tables/runs.csv")
    wanted = runs[runs["method"].isin(["source", "zero-shot", "scratch", "warm-start"])]
    assert {
        f"runs/{run.relative_to(pulled)}": open_run(run).digest for run in pulled.glob("*/*/*")
    } == dict(zip(wanted["path"], wanted["digest"], strict=True))
    manual = (ROOT / "docs/reruns.md").read_text("utf-8")
    mine = YAML(typ="safe").load(re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1])
    for name in {"quick", "standard"} - OUTDATED.keys():
        theirs = YAML(typ="safe").load(builtin_studies()[name])["transfer"]
        mine["transfer"] |= {
            key: theirs[key] for key in ("source_steps", "target_steps", "evaluation")
        }
        done = command("run", write(json.dumps(mine), "mine.yaml"), "--dry-run")
        assert "5 of 20 runs would train" in done.out, done


def test_git_holds_under_15_mb_and_only_the_figures_that_the_manual_shows():
    assert sum((ROOT / path).stat().st_size for path in TRACKED) < 15e6
    pages = (page.read_text("utf-8") for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    shown = set(re.findall(r"!\[.*?\]\((?:\.\./)?(results/.*?)\)", "".join(pages)))
    kept = re.compile(r"results/[^/]+/(tables/.*|written\.json|runs\.dvc)|results/outdated\.json")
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
    page = (out / "report.html").read_text("utf-8")
    assert "drawn from the tables alone" in page
    summary = read_table(tables_alone / "results/quick/tables/summary.csv")
    regret = summary.query("task == 'bridges' and metric == 'transfer_regret'")
    regret = regret.set_index("method")["value"]
    best = regret.drop(["oracle", "no-bias"]).idxmin()
    assert (
        f"On bridges, {best} has the least regret of the methods that meta-learn, "
        f"{regret[best]:.3g}, against {regret['no-bias']:.3g} with no meta-learning."
    ) in page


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
