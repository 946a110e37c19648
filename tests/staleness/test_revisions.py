"""Keys follow behaviour: `make revisions` in a copy of the project, and `run --reuse`."""

import json
import shutil

import pandas as pd
import pytest

from carryover.determinism.numerics import probe_differences
from carryover.staleness.revisions import read_ledger
from carryover.verification.ledger import TINY_STUDIES

LEARNER = "src/carryover/learners/ppo/learner.py"
META = (
    "meta: {episodes: 2, train_tasks: 1, test_tasks: 1, families: [riverswim], methods: [frozen]}\n"
)
PPO_RUNS = {"Hopper-v5/source/seed0", "moon/atl/seed0", "moon/zero-shot/seed0"}
LAB = """
import carryover

class Mine(carryover.Method):
    def reward(self, rollout):
        return rollout.steps.rewards - 0.5
"""


@pytest.mark.skipif(
    bool(probe_differences(read_ledger()["numerics_probe"])), reason="needs the ledger's arithmetic"
)
def test_a_tidy_up_keeps_every_key_and_a_change_of_behaviour_raises_the_revision(project):
    others = [path.name for path in TINY_STUDIES.glob("*.yaml") if path.stem != "shifts"]
    ignore = shutil.ignore_patterns(*others)
    shutil.copytree(TINY_STUDIES, project.folder / "tests/tiny_studies", ignore=ignore)
    project.edit(project.study, "transfer:", f"{META}transfer:")
    project.call("carryover", "train", project.study, "--task", "riverswim", "--method", "frozen")
    number = read_ledger()["parts"]["ppo"]["revision"]

    def revise():
        return project.call("python", "-m", "carryover.cli.revisions")

    project.edit("src/carryover/learners/adam.py", "the loss became NaN", "NaN in the loss")
    assert project.would_train() == {}
    path = project.folder / LEARNER
    path.write_text(path.read_text().replace("next_values", "later_values"))
    assert project.would_train().keys() == PPO_RUNS
    assert "ppo: edited, with the same results" in revise()
    assert project.would_train() == {}

    # No tiny run has a reward of a million, so its digests cannot show the second edit.
    for raised, (old, new) in enumerate([("1e-8", "1e-2"), ("CLIP = 10.0", "CLIP = 1e6")], 1):
        project.edit(LEARNER, old, new)
        assert project.would_train().keys() == PPO_RUNS
        assert f"ppo: raised to revision {number + raised}" in revise()
        reasons = project.would_train()
        assert reasons.keys() == PPO_RUNS
        assert f"ppo from revision {number} (" in reasons["moon/atl/seed0"]
        assert f"to revision {number + raised} (" in reasons["moon/atl/seed0"]


def test_reuse_keeps_runs_after_a_refactoring_and_not_after_a_change(project):
    (project.folder / "lab.py").write_text(LAB)
    project.edit(project.study, "    zero-shot:\n    atl:", "    mine: {kind: 'lab:Mine'}")
    project.edit(project.study, "[0]", "[0, 1, 2]")
    project.run()

    def digests():
        return pd.read_csv(project.results / "tables/runs.csv")["digest"].tolist()

    before = digests()
    project.edit(
        "lab.py", "return rollout.steps.rewards", "steps = rollout.steps; return steps.rewards"
    )
    # The source policies' code changes too, so their keys do.
    project.edit("src/carryover/methods/scratch.py", "class Scratch", "class Plain")
    assert "2 trained, 4 reused" in project.run("--reuse", "*")
    assert digests() == before
    assert project.would_train() == {}
    records = sorted(project.results.glob("runs/moon/mine/*/provenance.json"))
    assert ["kept_by_reuse" in json.loads(path.read_text()) for path in records] == [
        False,
        True,
        True,
    ]

    project.edit("lab.py", "0.5", "0.6")
    output = project.run("--reuse", "mine")
    assert "gave another result" in output
    assert "3 trained, 3 reused" in output
    assert len({*digests(), *before}) == 9
