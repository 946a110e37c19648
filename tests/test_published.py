"""The studies in results/, held to the code, to their DVC locks and to a size."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from dvc.repo import Repo
from ruamel.yaml import YAML

from carryover.analysis.files import read_table
from carryover.store.folder import FORMAT, open_run
from carryover.workflow.dvc_stage import DVC_YAML, are_runs_cached, stage_text
from carryover.workflow.plan import builtin_studies, make_plan
from carryover.workflow.products import run_rows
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
    """After a failure, run `make publish STUDY=NAME` and commit, or list it in outdated.json."""
    digests = {row["path"]: row["digest"] for row in run_rows(plan.results / "tables")}
    is_current = digests.keys() == {run.path for run in plan.runs}
    assert is_current == (plan.name not in OUTDATED)
    if not is_current:
        # Git exits with 128 in a shallow clone that lacks the commit.
        compared = ["git", "diff", "--quiet", OUTDATED[plan.name], "--", plan.results]
        assert subprocess.run(compared, check=False).returncode in (0, 128)
        assert OUTDATED[plan.name] in outdated_note(plan)
        return
    record = json.loads((plan.results / "tables" / RECORD).read_bytes())
    assert record.pop("digests") == digests
    now = describe_plan(plan)
    assert list(study_differences(record.pop("study"), now.pop("study"))) == []
    assert record == now


def test_a_published_stage_is_that_of_the_code_and_a_bare_pull_skips_its_runs(plan):
    """After a failure, run `make locks` and commit."""
    file = Path(DVC_YAML) if plan.name == "quick" else plan.results / DVC_YAML
    if plan.name != "quick" and str(file) not in TRACKED:
        assert plan.name != "tuned-families"
        return
    assert are_runs_cached(plan, file) == (plan.name == "quick")
    if plan.name not in OUTDATED:
        with Repo() as repo:
            stage = repo.stage.load_one(str(file), plan.name)
            watched = (*stage.deps, stage.outs[1])
            assert [str(each) for each in watched if each.workspace_status()] == []
        shared = json.loads((plan.results / "provenance.json").read_bytes())["runs"]
        assert shared.keys() == {run.path for run in plan.runs}


def listed(listing):
    return json.loads((ROOT / "remote/files/md5" / listing[:2] / listing[2:]).read_bytes())


def test_the_remote_has_the_runs_of_the_demos_lock(monkeypatch):
    monkeypatch.chdir(ROOT)
    plan = make_plan(Path("params/quick.yaml"))
    assert Path("dvc.yaml").read_bytes() == stage_text(plan, Path())
    outs = {
        out["path"]: out["md5"] for out in YAML().load(Path("dvc.lock"))["stages"]["quick"]["outs"]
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
    # A run of an older format would give a reproduction another lock.
    manifests = [listed(file["md5"]) for file in files if file["relpath"].endswith("/run.json")]
    assert {manifest["format"] for manifest in manifests} == {FORMAT}


def test_a_new_method_trains_alone_on_the_pulled_baselines(write, command):
    for name in ("remote", "examples", "params"):
        shutil.copytree(ROOT / name, name)
    stages = [path for path in TRACKED if Path(path).stem == "dvc"]
    for name in (".dvc/config", ".dvcignore", "dvc.yaml", "dvc.lock", BASELINES, *stages):
        write((ROOT / name).read_bytes(), name)
    subprocess.run(["git", "init", "--quiet"], check=True)
    subprocess.run([sys.executable, "-m", "dvc", "pull", "--quiet"], check=True)

    pulled = Path(BASELINES).with_suffix("")
    runs = read_table(ROOT / "results/atl/tables/runs.csv")  # `standard` has atl's baselines.
    baselines = ["source", "zero-shot", "scratch", "warm-start"]
    wanted = runs[runs["method"].isin(baselines) & (runs["seed"] < 5) & (runs["task"] != "cheetah")]
    assert {
        f"runs/{run.relative_to(pulled)}": open_run(run).digest for run in pulled.glob("*/*/*")
    } == dict(zip(wanted["path"], wanted["digest"], strict=True))

    def assert_trains_alone(study):
        done = command("run", write(json.dumps(study), "mine.yaml"), "--dry-run")
        assert "5 of 20 runs would train" in done.out, done

    manual = (ROOT / "docs/sharing.md").read_text("utf-8")
    mine = YAML(typ="safe").load(re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1])
    assert_trains_alone(mine)
    standard = YAML(typ="safe").load(builtin_studies()["standard"])["transfer"]
    for key in ("source_steps", "target_steps", "evaluation"):
        mine["transfer"][key] = standard[key]
    for key in ("scratch", "warm-start"):
        mine["transfer"]["methods"][key] = standard["tasks"]["fat-cheetah"]["methods"][key]
    assert_trains_alone(mine)


def test_git_holds_under_45_mb_and_only_the_figures_that_the_manual_shows():
    files = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True).split("\0")
    assert sum((ROOT / path).stat().st_size for path in files if path) < 45e6
    pages = (page.read_text("utf-8") for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    shown = set(re.findall(r"!\[.*?\]\((?:\.\./)?(results/.*?)\)", "".join(pages)))
    records = r"written\.json|provenance\.json|runs\.dvc|dvc\.yaml|dvc\.lock"
    kept = re.compile(rf"results/[^/]+/(tables/.*|{records})|results/outdated\.json")
    assert {path for path in TRACKED if not kept.fullmatch(path)} == shown


@pytest.mark.parametrize("name", sorted(set(PUBLISHED) - OUTDATED.keys()))
def test_the_pictures_with_a_checksum_are_those_that_git_tracks(name):
    """Otherwise `make reproduce` changes written.json. After a failure, run `make publish`."""
    written = json.loads((ROOT / "results" / name / "written.json").read_bytes())["files"]
    recorded = {f"results/{name}/{path}" for path, _ in written if path.endswith(".png")}
    assert recorded == {path for path in TRACKED if re.fullmatch(rf"results/{name}/.*\.png", path)}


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
    # Other versions of matplotlib and FreeType give other pixels, so the numbers are compared.
    assert {name: mark for name, mark in written if re.fullmatch(r"figures/.*\.csv", name)} == {
        f"figures/{path.name}": hashlib.sha256(path.read_bytes()).hexdigest()
        for path in out.glob("figures/*.csv")
    }
    page = (out / "report.html").read_text("utf-8")
    assert "drawn from the tables alone" in page
    summary = read_table(tables_alone / "results/quick/tables/summary.csv")
    regret = summary.query("task == 'bridges' and metric == 'transfer_regret'")
    regret = regret.set_index("method")["value"]
    *others, last = (f"{value:.1f} for {method}" for method, value in regret.sort_values().items())
    assert f"On bridges, the transfer regret is {', '.join(others)} and {last}." in page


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
        ('"format": ', '"format": 9', "newer release"),
    ],
)
def test_tables_whose_record_cannot_be_read_are_not_drawn(tables_alone, old, new, cause):
    record = tables_alone / "results/quick/tables" / RECORD
    record.write_text(record.read_text().replace(old, new, 1))
    done = redraw(tables_alone)
    assert done.returncode == 2
    assert cause in done.stderr
