"""The workflow through an executor plugin, as on a cluster."""

import re

import pytest

META = """\
meta:
  episodes: 4
  horizon: 4
  train_tasks: 1
  test_tasks: 1
  families: [riverswim]
  methods: [no-bias, frozen]
"""


def test_short_runs_share_a_submitted_job(project):
    pytest.importorskip("snakemake_executor_plugin_cluster_generic")
    (project.folder / project.study).write_text(f"seeds: 1\n{META}")
    (project.folder / "submit").write_text(
        'echo job >> submitted\nsh "$1" >> jobs.log 2>&1 &\necho $!\n'
    )
    executor = ["--executor", "cluster-generic", "--cluster-generic-submit-cmd", "sh submit"]
    quick = ["--seconds-between-status-checks", "1", "--local-cores", "1"]
    output = project.run("--", "--workflow-profile", "slurm", *executor, *quick)
    assert "2 trained" in output
    assert set(project.runs()) == {"no-bias", "frozen"}
    assert (project.folder / "submitted").read_text().split() == ["job"] * 5


def test_a_group_job_holds_at_most_eight_runs(project):
    pytest.importorskip("snakemake_executor_plugin_cluster_generic")
    project.edit(project.study, "[0]", "10")
    executor = ["--executor", "cluster-generic", "--cluster-generic-submit-cmd", "false"]
    plan = project.call("snakemake", "--workflow-profile", "slurm", *executor, "--dry-run")
    groups = [text.split("Job stats")[0] for text in plan.split("Group job short")[1:]]
    sizes = [len(re.findall(r"rule (?:train_source|transfer):", text)) for text in groups]
    assert (sum(sizes), max(sizes)) == (27, 8)


SAC = """\
seeds: 1
transfer:
  learner: sac
  target_steps: 2M
  tasks:
    ant: {robot: Ant-v5, shift: {gravity: x2}}
    humanoid: {robot: Humanoid-v5, shift: {gravity: x2}}
  methods:
    scratch:
    short: {kind: scratch, target_steps: 10k}
    par:
"""


def test_a_job_asks_for_the_memory_of_its_replay_buffers(project):
    (project.folder / project.study).write_text(SAC)
    plan = project.call("snakemake", "--dry-run")
    found = re.findall(r"task=(\w+), method=(\w+), .*?\bmem_mb=(\d+)", plan, re.DOTALL)
    asked = {(task, method): int(megabytes) for task, method, megabytes in found}
    # A million steps of two observations, an action, a reward and an ending, in float32.
    for task, buffer in {"ant": 4 * (2 * 105 + 8 + 2), "humanoid": 4 * (2 * 348 + 17 + 2)}.items():
        for method, buffers in {"short": 0.01, "scratch": 1, "par": 2}.items():
            assert 900 + buffers * buffer < asked[task, method] < 1200 + 1.3 * buffers * buffer
