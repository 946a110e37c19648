"""A copy of the project in a throwaway folder, driven through the real Snakemake, DVC and git."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
COPIED = ["src", "workflow", "profiles", "Snakefile", "Makefile", ".gitignore", ".dvcignore"]
STUDY = """\
seeds: [0]
transfer:
  source_steps: 256
  target_steps: 128
  ppo: {environments: 4}
  evaluation: {points: 1, episodes: 1}
  tasks:
    moon: {robot: Hopper-v5, shift: {gravity: -5}}
  methods:
    zero-shot:
    atl:
"""


class Project:
    study = "params/quick.yaml"

    def __init__(self, folder):
        self.folder = folder

    @property
    def results(self):
        return self.folder / "results/quick"

    def start(self, *command, **options):
        variables = {
            "PYTHONPATH": str(self.folder / "src"),
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "DVC_SITE_CACHE_DIR": str(self.folder.parent / "dvc-site"),
        } | {
            f"GIT_{who}_{what}": "test"
            for who in ("AUTHOR", "COMMITTER")
            for what in ("NAME", "EMAIL")
        }
        pipes = {
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
            "stdin": subprocess.DEVNULL,
        }
        return subprocess.Popen(
            command, cwd=self.folder, env=os.environ | variables, text=True, **pipes, **options
        )

    def call(self, *command, status=0, **options):
        process = self.start(*command, **options)
        output, _ = process.communicate(timeout=600)
        assert process.returncode == status, output
        return output

    def init_git_and_dvc(self):
        self.call("git", "init", "--quiet", "--initial-branch", "main")
        self.call("dvc", "init", "--quiet")
        self.call("dvc", "config", "core.check_update", "false")

    def run(self, *arguments, **options):
        return self.call("carryover", "run", self.study, *arguments, **options)

    def would_train(self, *arguments):
        """The reason of each run that a dry run lists."""
        output = self.run("--dry-run", *arguments)
        assert "would train" in output
        return dict(re.findall(r"^(\S+/seed\d+) +(.+)$", output, re.MULTILINE))

    def edit(self, name, old, new):
        path = self.folder / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    def tables(self):
        return {path.name: path.read_bytes() for path in (self.results / "tables").iterdir()}

    def runs(self):
        table = pd.read_csv(self.results / "tables/runs.csv")
        return {row.method: self.results / row.path for row in table.itertuples()}

    def stored(self):
        """When each run in the store was finished."""
        return {p.parent.name: p.stat().st_mtime_ns for p in self.folder.glob(".store/*/run.json")}

    def copy(self, folder):
        return Project(shutil.copytree(self.folder, folder, symlinks=True))


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """An archive without git, whose small study has run. Its path has a space and an accent."""
    project = Project(tmp_path_factory.mktemp("first") / "mes expériences")
    (project.folder / "params").mkdir(parents=True)
    for name in COPIED:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(
            ROOT / name, project.folder / name
        )
    (project.folder / project.study).write_text(STUDY)
    assert "3 trained" in project.call("python", "-m", "carryover.cli.reproduce", project.study)
    return project


@pytest.fixture
def project(finished, tmp_path):
    """A copy of `finished` under another name."""
    return finished.copy(tmp_path / "déplacé ici")
