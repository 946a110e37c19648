"""A task's `logs`, and `carryover record`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import carryover
from carryover.staleness.revisions import expand
from carryover.study.load import load_study

STUDY = """
seeds: 1
transfer:
  source_steps: 64
  target_steps: 64
  ppo: {environments: 2, hidden: [8]}
  sac: {environments: 2, hidden: [8], critic_hidden: [8], warmup_steps: 16, updates_per_step: 0.01}
  evaluation: {points: 1, episodes: 1}
  tasks:
    alone: {robot: InvertedPendulum-v5, xml_file: leg.xml, logs: [log.csv], kwargs: &short {max_episode_steps: 9}}
    stiff: {robot: InvertedPendulum-v5, xml_file: leg.xml, logs: [log.csv], kwargs: *short, shift: {stiffness: {knee: 5}}, learner: sac}
  methods:
    zero-shot:
    calibrate: {probe_steps: 0, simulator_steps: 5000}
"""  # noqa: E501


@pytest.fixture
def train(leg, write, command):
    leg.save(leg.motion(leg.xml.replace('stiffness="2"', 'stiffness="5"'), rows=60, delay=1))
    write(STUDY)

    def train(task, method):
        done = command("train", "study.yaml", "--task", task, "--method", method)
        assert done.status == 0, done.err
        folder = Path(done.out.strip())
        return folder, json.loads((folder / "result.json").read_text())

    return train


def test_an_edited_log_changes_only_the_runs_that_use_it(train, leg):
    before = {run.key for run in expand(load_study(Path("study.yaml"))[0])}
    leg.save(leg.motion(rows=60))
    stale = [run.name for run in expand(load_study(Path("study.yaml"))[0]) if run.key not in before]
    assert sorted(stale) == [
        f"{run}/seed0" for run in ("alone/calibrate", "alone/zero-shot", "stiff/calibrate")
    ]


def test_calibrate_learns_from_a_log_with_no_target_step(train):
    folder, result = train("stiff", "calibrate")
    assert (result["target_steps"], result["logged_steps"]) == (0, 60)
    assert "scored_in_fitted_simulator" not in result
    last = pd.read_csv(folder / "progress.csv").iloc[-1]
    assert (last["action_delay"], last["falls_back"]) == (1, 0)


def test_calibrate_keeps_the_source_policy_if_no_fit_explains_its_log(train, leg):
    leg.save(leg.motion(rows=60, push=2))
    kept, source = (train("stiff", method)[0] for method in ("calibrate", "zero-shot"))
    assert pd.read_csv(kept / "progress.csv")["trusted"].tolist() == [0]
    assert (kept / "policy.safetensors").read_bytes() == (
        source / "policy.safetensors"
    ).read_bytes()


def test_a_task_with_logs_alone_runs_in_the_fitted_simulator(train, leg, command, on_a_full_disk):
    folder, result = train("alone", "zero-shot")
    assert (result["scored_in_fitted_simulator"], result["logged_steps"]) == (True, 60)
    Path("log.csv").unlink()
    on_a_full_disk("export", folder, "--output", "policy.onnx")
    on_a_full_disk("record", folder, "--steps", 90, "--output", "again.csv")
    assert command("record", folder, "--steps", 90, "--output", "again.csv").status == 0
    table = pd.read_csv("again.csv")
    assert (list(table), len(table)) == (leg.header, 90)
    actions = carryover.load_policy(folder)(table.iloc[:, 2:6].to_numpy())
    np.testing.assert_allclose(table.iloc[:, 6:], actions, atol=1e-6)
    knee = leg.fit("again.csv").told["parameters"]["stiffness.knee"]
    assert knee["fitted"] == pytest.approx(5, rel=0.02)
    done = command("record", folder, "--steps", 91, "--output", "again.csv")
    assert (done.status, len(pd.read_csv("again.csv"))) == (2, 90)


def test_check_reads_the_logs(train, leg, write, command):
    done = command("check", write(STUDY.replace("learner: sac", "fit: {fixed: mss}"), "b.yaml"))
    assert (done.status, "line 10: transfer.tasks.stiff.fit.fixed" in done.err) == (2, True), (
        done.err
    )
    leg.save(leg.motion()[:10])
    done = command("check", "study.yaml")
    assert (done.status, "alone.logs" in done.err, "at least 20" in done.err) == (2, True, True)
    done = command(
        "check", write(STUDY.replace("logs: [log.csv]", "target: {kwargs: {frame_skip: 3}}"))
    )
    assert (done.status, "has no `logs` to learn from" in done.err) == (2, True)


def test_a_task_with_logs_alone_is_refused_if_no_fit_explains_them(train, leg, command):
    leg.save(leg.motion(rows=60, push=2))
    for arguments in (["check"], ["train", "--task", "alone", "--method", "zero-shot"]):
        done = command(*arguments, "study.yaml")
        assert (done.status, "no parameters explain the logs" in done.err) == (2, True), done.err
    assert not list(Path().glob("**/zero-shot/*/run.json"))


def test_a_study_fits_once_as_the_command_does(train, leg, write, command):
    write(STUDY.replace(", learner: sac", "").replace("zero-shot:", "").replace("5000", "64"))
    done = command("run", "study.yaml")
    assert done.status == 0, done.err
    assert len(list(Path(".store/fits").iterdir())) == 1
    assert leg.fit("log.csv").status == 0
    for name in ("fit.json", "robot.xml", "fit.png"):
        assert Path("results/study/fits/alone", name).read_bytes() == Path("fit", name).read_bytes()
