"""Training on a family: a privileged critic, `rma`, and policies that train once."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from safetensors.numpy import save

import carryover
from carryover.exchange.onnx_out import onnx_bytes
from carryover.staleness.revisions import expand
from carryover.store.folder import seal
from carryover.study.load import load_study
from carryover.transfer.experiment import Experiment

PUCK = """<mujoco><option timestep="0.05" gravity="0 0 0"/><worldbody><body>
<joint name="x" type="slide" axis="1 0 0" damping="8"/><geom size=".1" mass="1"/></body></worldbody>
<actuator><motor joint="x" gear="8" ctrlrange="-1 1"/></actuator></mujoco>"""
CODE = """
import carryover

class Puck(carryover.Robot):
    model, period, time_limit = "puck.xml", 0.05, 30

    def observe(self, state):
        return state.qvel

    def reward(self, before, actions, after):
        return after.qvel[:, 0] - 0.1 * actions[:, 0] ** 2
"""
STUDY = """
seeds: 1
transfer:
  target_steps: 0
  ppo: {hidden: [16], learning_rate: 5e-3, gamma: 0.8, rollout_steps: 16}
  tasks:
    family: {robot: "puck:Puck", shift: &family {gear: {choice: [x1, x-1]}}}
  methods:
    rma: {ranges: *family, simulator_steps: 40k, student_share: 0.5, estimator_width: 32, history: 2}
    with-history: {kind: domain-randomisation, ranges: *family, simulator_steps: 80k, history: 2}
"""  # noqa: E501


@pytest.fixture
def train(write, command):
    write(PUCK, "puck.xml"), write(CODE, "puck.py"), write(STUDY)

    def train(method, task="family"):
        done = command("train", "study.yaml", "--task", task, "--method", method)
        assert done.status == 0, done.err
        folder = Path(done.out.strip())
        return folder, json.loads((folder / "result.json").read_text())

    return train


def test_a_history_tells_which_way_the_motor_turns(train, command):
    """Full thrust the right way earns 24 in an episode, and the wrong way loses 30."""
    assert train("with-history")[1]["worst_tenth"] > 12
    folder, result = train("rma")
    assert (result["target_steps"], result["worst_tenth"] > 12) == (0, True)
    scores = pd.read_csv(folder / "progress.csv").iloc[-1]
    assert scores["student_return"] > 0.8 * scores["teacher_return"] > 15
    assert scores["shuffled_return"] < scores["student_return"] / 2
    told = json.loads(command("evaluate", folder, "--study", "study.yaml", "--json").out)
    assert np.sort(told["returns"])[:2].mean() == pytest.approx(result["worst_tenth"])
    policy, seen = carryover.load_policy(folder), np.random.default_rng(0).normal(size=(9, 4))
    session = onnxruntime.InferenceSession(onnx_bytes(policy))
    np.testing.assert_allclose(
        session.run(None, {"obs": np.float32(seen)})[0], policy(seen), atol=1e-5
    )


def test_a_robustness_curve_trains_each_policy_once(write):
    study = """
    transfer:
      tasks:
        heavy: {robot: Hopper-v5, shift: {total_mass: {sweep: [x0.4, x0.6, x0.8, x1, x1.2, x1.5, x2, x3, x4]}}}
      methods:
        rma: {ranges: &ranges {total_mass: {uniform: [x0.5, x2]}}}
        domain-randomisation: {ranges: *ranges, target_steps: 0}
    """  # noqa: E501
    runs = expand(load_study(write(study))[0])
    training = [run for run in runs if not run.spec.is_trained_apart]
    assert (
        sorted(run.spec.method.kind for run in training)
        == ["domain-randomisation"] * 5 + ["rma"] * 5
    )
    assert {run.source.key for run in runs if run not in training} == {run.key for run in training}
    assert len(runs) == 100


@pytest.mark.parametrize("learner", ["ppo", "sac"])
def test_only_a_privileged_critic_sees_the_drawn_values(spec, learner):
    shift, found = {"total_mass": {"uniform": ["x0.5", "x2"]}}, {}
    for critic in ("plain", "privileged"):
        run = spec(shift=shift, steps=256, **{learner: {"critic": critic}})
        (made := Experiment(run, None, lambda _: None)).run()
        agent, found[critic] = made.method.agent, made.method.learner.robots.drawn.shape[1]
        assert made.method.policy().widths[0] == 11
        assert made.method.context.target.robots(2, np.random.default_rng(0)).drawn.size == 0
    assert found == {"plain": 0, "privileged": 1}
    if learner == "ppo":
        assert agent.critic.gradients[0][0, 11].all()
    else:
        assert agent.critics.gradients[0][:, 11].any()


def test_a_source_policy_acts_the_same_with_a_history(spec, source_policy, tmp_path):
    from carryover.transfer import policies

    stored = {policies.POLICY: save(source_policy.to_arrays())}
    stored |= dict.fromkeys(("spec.json", "result.json"), b"{}")
    for name, content in stored.items():
        (tmp_path / name).write_bytes(content)
    seal(tmp_path, "key", stored)
    run = spec("warm-start", critic="source")
    run = run.model_copy(update={side: run.source.with_history(3) for side in ("source", "target")})
    policy = policies.source_policy_of(run, tmp_path)
    started = Experiment(run, policy, lambda _: None).method.policy()
    seen = np.random.default_rng(0).normal(size=(5, 42))
    np.testing.assert_allclose(started(seen), source_policy(seen[:, :11]), atol=1e-6)


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("rma:", "needs `ranges`"),
        ("rma: {ranges: {total_mass: x2}}", "at least one range"),
        (
            "rma: {ranges: {total_mass: {uniform: [x2, x1]}}}",
            "ranges.total_mass: this range is rev",
        ),
        ("domain-randomisation: {ranges: {gravity: {uniform: [x1, x2]}}}", "no effect"),
        ("calibrate: {earlier_robots: 3}", "give both"),
        ("calibrate: {target_steps: 0}", "has no `logs`"),
        ("darc: {sac: {critic: privileged}}", "cannot be privileged"),
    ],
)
def test_a_method_that_cannot_use_its_family_is_refused(write, command, method, message):
    task = "{robot: Swimmer-v5, shift: {total_mass: x2}}"
    done = command("check", write(f"transfer:\n  tasks: {{t: {task}}}\n  methods:\n    {method}"))
    assert (done.status, message in done.err, "line 4" in done.err) == (2, True, True), done.err
