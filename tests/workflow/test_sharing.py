"""Versioning and sharing with git and DVC."""

import json
import re
import shlex
import shutil
from types import SimpleNamespace

import pytest

from carryover.verification.outputs import edited_files

REPRODUCE = ("python", "-m", "carryover.cli.reproduce", "params/quick.yaml")


@pytest.fixture(scope="module")
def origin(finished, tmp_path_factory):
    """The finished project, committed, with its runs pushed to a folder remote."""
    home = tmp_path_factory.mktemp("sharing")
    project = finished.copy(home / "dépôt commun")
    project.init_git_and_dvc()
    project.call("dvc", "remote", "add", "--default", "--local", "shelf", str(home / "shelf"))
    output = project.call(*REPRODUCE)
    assert "0 trained" in output
    project.call(*shlex.split(re.search("To share this: (git add .*)", output)[1]))
    untracked = project.call("git", "ls-files", "--others", "--exclude-standard")
    assert not re.findall(r"^(?:results|params|\.?dvc).*", untracked, re.MULTILINE)
    commit(project)
    project.call("dvc", "push")
    return project


def commit(project):
    project.call("git", "add", "--all")
    project.call("git", "commit", "--quiet", "--message", "Results")


def clone(origin, folder):
    origin.call("git", "clone", "--quiet", ".", str(folder))
    return type(origin)(folder)


def test_git_holds_tables_and_no_weights(origin):
    tracked = origin.call("git", "ls-files")
    assert "results/quick/tables/summary.csv" in tracked
    assert "safetensors" not in tracked
    assert "up to date" in origin.call("dvc", "repro")


def test_a_clone_that_pulls_trains_nothing(origin, tmp_path):
    fresh = clone(origin, tmp_path / "fresh")
    shelf = origin.folder.parent / "shelf"
    fresh.call("dvc", "remote", "add", "--default", "--local", "shelf", str(shelf))
    fresh.call("dvc", "pull")
    (fresh.results / "tables/summary.csv").write_text("stale")
    assert "0 trained, 3 reused" in fresh.call(*REPRODUCE)
    assert fresh.tables() == origin.tables()

    run = origin.runs()["atl"]
    path = str(run.relative_to(origin.folder))
    remote = ("--remote", "shelf", "--remote-config", f"url={shelf}")
    fresh.call("dvc", "get", f"file://{origin.folder}", path, *remote, "-o", "one")
    score = json.loads(fresh.call("carryover", "evaluate", "one", "--json"))
    assert score["return"] == json.loads((run / "result.json").read_text())["final_return"]


def test_a_clone_that_does_not_pull_makes_its_own_tables(origin, tmp_path):
    fresh = clone(origin, tmp_path / "fresh")
    (fresh.results / "tables/summary.csv").write_text("too good to be true")
    commit(fresh)
    assert "3 trained" in fresh.call("dvc", "repro")
    assert fresh.tables() == origin.tables()


def test_a_reproduction_says_if_it_matches_and_then_leaves_git_clean(origin, tmp_path):
    fresh = clone(origin, tmp_path / "fresh")
    (fresh.folder / "params/wider.yaml").write_text(
        (fresh.folder / fresh.study).read_text() + "    scratch:\n"
    )
    (fresh.folder / "results/wider/tables").mkdir(parents=True)
    shutil.copy(fresh.results / "tables/study.json", fresh.folder / "results/wider/tables")
    commit(fresh)
    listed = fresh.call("env", "CARRYOVER_SNAKEMAKE_ARGS=--dry-run", *REPRODUCE[:-1], "all")
    assert (listed.count("moon/atl/seed0"), "4 of 4 runs would train" in listed) == (1, True)
    output = fresh.call(*REPRODUCE[:-1], "all")
    assert re.findall(r"(\d) trained", output) == ["3", "1"]
    assert "quick: all 3 runs match" in output
    assert not re.search(r"quick| dvc\.", fresh.call("git", "status", "--short"))
    assert "up to date" in fresh.call("dvc", "status")
    assert list(edited_files(SimpleNamespace(results=fresh.results), with_tables=True)) == []

    digest = json.loads((fresh.runs()["atl"] / "run.json").read_text())["digest"]
    fresh.edit("results/quick/tables/runs.csv", digest, "0" * 16)
    assert re.search(r"differs: \S+moon/atl/seed0.*0{16}", fresh.call(*REPRODUCE, status=1))


def test_experiments_and_branches_lose_no_run(origin, tmp_path):
    project = origin.copy(tmp_path / "work")
    change = "params/quick.yaml:transfer.methods.atl={beta:1e-05}"
    assert "1 trained, 2 reused" in project.call("dvc", "exp", "run", "-S", change)
    assert "beta" in project.call("dvc", "params", "diff")
    assert "atl" in project.call("dvc", "metrics", "diff")
    assert "index.html" in project.call("dvc", "plots", "show", "--out", str(tmp_path / "plots"))
    project.call("git", "switch", "--quiet", "--create", "idea")
    commit(project)
    tables = project.tables()
    project.call("git", "switch", "--quiet", "main")
    project.call("dvc", "checkout", "--force")
    assert project.would_train() == {}
    project.call("git", "pull", "--quiet", "--ff-only", ".", "idea")
    assert "0 trained" in project.call(*REPRODUCE)
    assert project.tables() == tables != origin.tables()


SMALL = """\
seeds: 1
meta:
  episodes: 3
  horizon: 4
  train_tasks: 1
  test_tasks: 1
  probe_tasks: 0
  families: [riverswim]
  methods: [low-bias]
"""


def test_a_published_studys_runs_are_pulled_only_once_someone_has_shared_them(origin, tmp_path):
    project = origin.copy(tmp_path / "maintainer")
    (project.folder / "params/small.yaml").write_text(SMALL)
    project.call(*REPRODUCE[:-1], "small", "--publish")
    commit(project)
    fresh, shelf = clone(project, tmp_path / "fresh"), origin.folder.parent / "shelf"
    fresh.call("dvc", "remote", "add", "--default", "--local", "shelf", str(shelf))
    fresh.call("dvc", "pull")
    assert changed_stages(fresh) == {
        f"results/small/dvc.yaml:small{end}" for end in ("", "-update")
    }
    assert "all 1 runs match" in fresh.call(*REPRODUCE[:-1], "small")
    assert fresh.call("git", "status", "--short") == " M results/small/dvc.yaml\n"
    assert "Everything is up to date" not in fresh.call("dvc", "push")

    fresh.edit("src/carryover/report/style.py", "FONT =", "SIZE = 1\nFONT =")
    fresh.edit("src/carryover/methods/scratch.py", "class Scratch", "class Plain")
    assert changed_stages(fresh) == {"quick"}


def changed_stages(project):
    return set(json.loads(project.call("dvc", "status", "--json")))


def test_a_users_stage_watches_the_code_and_the_files_that_came_after_init(finished, tmp_path):
    project = type(finished)(tmp_path)
    project.call("carryover", "init", "--dvc")
    (tmp_path / "study.yaml").write_text(
        "seeds: 1\ntransfer:\n  source_steps: 8\n  target_steps: 8\n  ppo: {environments: 1}\n"
        "  evaluation: {points: 1, episodes: 1}\n  methods: {mine: {kind: 'lab:Mine'}}\n"
        "  tasks: {moon: {robot: Hopper-v5, shift: {gravity: -5}}}\n"
    )
    (tmp_path / "scale.txt").write_text("2")
    (tmp_path / "lab.py").write_text(
        "import pathlib, carryover\nclass Mine(carryover.Method):\n    def reward(self, rollout):\n"
        "        return rollout.steps.rewards * float(pathlib.Path('scale.txt').read_text())\n"
    )
    assert "2 trained" in project.call("dvc", "repro")
    (tmp_path / "notes.txt").write_text("No run reads this.")
    assert changed_stages(project) == set()
    project.edit("scale.txt", "2", "3")
    project.edit("lab.py", "rewards *", "rewards /")
    assert json.loads(project.call("dvc", "status", "--json")) == {
        "study": [{"changed deps": {"lab.py": "modified", "scale.txt": "modified"}}]
    }
