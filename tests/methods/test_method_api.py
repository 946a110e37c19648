"""What a method of the user's own can do on the public names."""

import ast
import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

import carryover
from carryover.inputs.fingerprints import PACKAGE
from carryover.staleness.revisions import expand
from carryover.store.folder import open_run
from carryover.study.load import load_study
from carryover.study.methods import BUILTIN_METHODS, settings_of
from carryover.verification.ledger import TINY_STUDIES

ROOT = Path(__file__).parents[2]
STUDY = """
seeds: 1
transfer:
  source_steps: 64
  target_steps: 512
  ppo: {environments: 4, rollout_steps: 16, learning_rate: 0.02, anneal: false}
  evaluation: {points: 1, episodes: 1}
  tasks:
    t: {robot: Hopper-v5, shift: {gravity: -5}}
  methods:
    m:
      kind: lab:Mine
"""


@pytest.fixture
def train(command):
    def train(study="study.yaml", task="t", method="m"):
        done = command("train", study, "--task", task, "--method", method)
        assert done.status == 0, done.err
        return Path(done.out.strip())

    return train


@pytest.mark.parametrize("kind", BUILTIN_METHODS)
def test_a_built_in_method_uses_public_names_alone(kind):
    tree = ast.parse((PACKAGE / f"methods/{kind.replace('-', '_')}.py").read_text())
    manual = (ROOT / "docs/api.md").read_text("utf-8")
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            assert not node.level and not node.module.startswith("carryover")
        if isinstance(node, ast.Attribute):
            owner = ast.unparse(node.value).rpartition(".")[2]
            assert owner in ("self", "super()") or not node.attr.startswith("_")
            assert owner != "carryover" or node.attr in carryover.__all__
            if owner in ("carryover", "context", "agent", "source", "target", "robots", "learner"):
                assert any(f"{c}{node.attr}{d}" in manual for c in "`." for d in "`(."), node.attr


@pytest.mark.parametrize("kind", BUILTIN_METHODS)
def test_a_copy_of_a_built_in_method_gives_its_digest(kind, write, train):
    name = "sac.yaml" if kind in ("par", "sac-tune") else "methods.yaml"
    study = YAML().load(TINY_STUDIES / name)
    rma = {"ranges": {"gear": {"choice": ["x1", "x-1"]}}, "simulator_steps": 1280, "history": 2}
    settings = dict(study["transfer"]["methods"].get(kind, rma) or {})
    shutil.copy(PACKAGE / f"methods/{kind.replace('-', '_')}.py", "mine.py")
    copy = settings | {"kind": f"mine:{settings_of(kind)().method_class().__name__}"}
    study["transfer"]["methods"] = {kind: settings, "copy": copy}
    write(json.dumps(study))
    (task,) = study["transfer"]["tasks"]
    original, copied = (open_run(train(task=task, method=name)) for name in (kind, "copy"))
    assert copied.key != original.key
    if kind == "rma":
        # The built-in one trains apart from its task, so only the policies can agree.
        assert (
            len({(run.folder / "policy.safetensors").read_bytes() for run in (original, copied)})
            == 1
        )
    else:
        assert copied.digest == original.digest


def test_a_network_handed_over_by_parameters_learns_through_the_loss_and_is_stored(write, train):
    lab = """
        import torch
        import carryover

        class Mine(carryover.Method):
            saved = ("model",)

            def start(self):
                self.model = torch.nn.Linear(11, 1)

            def parameters(self):
                return self.model.parameters()

            def loss(self):
                return lambda seen, mean, log_std: (self.model(0 * seen) - 0.8).square().mean()
        """
    write(lab, "lab.py"), write(STUDY)
    weights = carryover.load_weights(train())
    assert weights.keys() == {"model.weight", "model.bias"}
    assert weights["model.bias"] == pytest.approx([0.8], abs=0.05)


def test_a_method_trains_in_the_source_and_its_scalars_replace_no_column(write, train):
    lab = """
        import numpy as np
        import carryover

        class Mine(carryover.Method):
            def learn(self):
                def weightless(model, rng):
                    model.opt.gravity[2] = 0

                for vary in (None, weightless):
                    env = self.context.source.environment(self.context.rng("env"), vary)
                    env.reset(seed=0)
                    self.context.log({"fall": env.step(np.zeros(3))[0][6]})
                self.learn_in_simulator(self.simulator_learner(), 66)

            def after_update(self):
                return {"steps": -1, "seed": -1, "entropy": -1, "flag": True}
        """
    write(lab, "lab.py"), write(STUDY)
    progress = pd.read_csv(train() / "progress.csv")
    assert progress["fall"][0] - progress["fall"][1] == pytest.approx(-9.81 * 0.008, rel=1e-3)
    assert (progress["steps"].tolist(), progress["simulator_steps"].tolist()) == (
        [0] * 3,
        [1, 2, 66],
    )
    assert progress.iloc[-1][["steps_", "seed_", "entropy_", "flag"]].tolist() == [-1, -1, -1, 1]


def test_check_refuses_a_misspelt_option_and_warns_of_a_misspelt_hook(write, command, train):
    lab = """
        import carryover

        class Mine(carryover.Method):
            class Options(carryover.Options):
                weight: float = 0.1
                warmup: int = 0

            def rewards(self, rollout): ...
            def strat(self): ...
            def rescale(self): ...

            def after_update(self):
                return {"total": self.options.weight + self.options.warmup}
        """
    write(lab, "lab.py")
    refused = command("check", write(STUDY + "      wieght: 1\n"))
    assert refused.status == 2
    assert (
        "line 12: transfer.methods.m.wieght: unknown key 'wieght'. Did you mean 'weight'?"
        in refused.err
    )
    assert "line 12" in command("check", write(STUDY + "      weight: heavy\n")).err
    done = command("check", write(STUDY + "      warmup: 2k\n      learner: ppo\n"))
    assert (done.status, done.err.count("warning")) == (0, 2)
    assert "never calls `rewards`. Did you mean `reward`?" in done.err
    assert pd.read_csv(train() / "progress.csv")["total"][0] == 2000.1


def test_a_method_gets_its_own_options_and_none_of_the_studys_keys(write, command):
    write("import carryover\nclass Mine(carryover.Method): pass", "lab.py")
    keys = "name: Ours", "files: [lab.py]", "learner: sac", "sac: {tau: 0.1}", "own: 3"
    study = load_study(write(STUDY + "".join(f"      {key}\n" for key in keys)))[0]
    (label,) = study.method_names
    assert study.transfer.methods[label].settings.written == {"own": 3}
    for key in ("files: 3", "learner: slow", "sac: 3"):
        done = command("check", write(f"{STUDY}      {key}\n"))
        assert done.status == 2 and f"{label}.{key.partition(':')[0]}" in done.err, done.err


def test_the_inverse_dynamics_example_learns_and_survives_a_kill(write, train):
    code = (ROOT / "examples/inverse_dynamics.py").read_text()
    write(code, "lab.py")
    study = STUDY.replace("Mine", "InverseDynamics\n      updates: 60").replace(
        "Hopper", "HalfCheetah"
    )
    write(study.replace("512", "4000"))
    unbroken = open_run(train())
    losses = pd.read_csv(unbroken.folder / "progress.csv")["inverse_loss"]
    assert losses.iloc[-1] < losses[0] / 2
    weights = carryover.load_weights(unbroken.folder)
    assert weights["model.5.weight"].shape == (6, 128)
    assert np.isfinite(weights["model.1.weight"]).all()

    shutil.rmtree(unbroken.folder), shutil.rmtree(f".store/{unbroken.key}")
    command = [Path(sys.executable).with_name("carryover"), "train", "study.yaml"]
    command += ["--task", "t", "--method", "m"]
    with subprocess.Popen(command) as process:
        while not Path(f".store/{unbroken.key}.partial/checkpoint").exists():
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert "Resuming after 1000" in subprocess.run(command, capture_output=True, text=True).stderr
    assert open_run(unbroken.folder).digest == unbroken.digest


@pytest.mark.parametrize(
    ("task", "method", "message"),
    [
        ("", "par:", "'par' does not work with PPO. Set `learner: sac`"),
        ("", "sac-tune: {learner: sac}", "was not trained by SAC. Give the task `learner: sac`"),
        ("learner: sac", "warm-start: {learner: ppo}", "was not trained by PPO"),
        ("learner: sac", "warm-start: {sac: {hidden: [9]}}", "Set `sac: {hidden: [128, 128]}`"),
        ("learner: sac", "sac-tune: {sac: {critic_norm: none}}", "{critic_norm: batch}"),
        ("learner: sac", "atl:", "SAC has no advantages. Set `learner: ppo`"),
        ("learner: sac", "scratch: {sac: {preset: text}}", "unknown preset 'text'"),
        ("learner: sac", "mine: {kind: 'lab:Mine', sac: {gama: 1}}", "Did you mean 'gamma'"),
        ("", "mine: {kind: 'lab:Replays'}", "learns from replay buffers, and PPO has none"),
    ],
)
def test_a_method_that_cannot_work_with_its_learner_is_refused(
    write, command, task, method, message
):
    classes = "class Mine(carryover.Method): pass\nclass Replays(Mine): needs_replay = True"
    write(f"import carryover\n{classes}", "lab.py")
    study = f"transfer:\n  {task}\n  tasks: [fat-cheetah]\n  methods:\n    {method}"
    done = command("check", write(study))
    assert (done.status, "line 5" in done.err, message in done.err) == (2, True, True), done.err


def test_a_learners_settings_count_only_in_its_own_runs(write):
    def keys(settings):
        methods = "{scratch: , other: {kind: scratch, learner: sac}}"
        study = f"{{seeds: 1, transfer: {{tasks: [fat-cheetah], methods: {methods}, {settings}}}}}"
        return {run.method: run.key for run in expand(load_study(write(study))[0])}

    plain = keys("")
    for settings, changed in (("ppo: {clip: 1}", "scratch"), ("sac: {preset: textbook}", "other")):
        assert [name for name, key in keys(settings).items() if key != plain[name]] == [changed]


def test_a_users_parameters_train_on_sac(write, train):
    lab = """
        import torch
        import carryover

        class Mine(carryover.Method):
            saved = ("level",)

            def start(self):
                self.level = torch.zeros(1, requires_grad=True)

            def parameters(self):
                return [self.level]

            def loss(self):
                return lambda seen, mean, log_std: (self.level - 0.5).square().sum()
    """
    write(lab, "lab.py")
    sac = "{warmup_steps: 8, hidden: [8], critic_hidden: [8], learning_rate: 0.03}"
    write(f"{STUDY}      learner: sac\n      sac: {sac}\n")
    assert carryover.load_weights(train())["level"] == pytest.approx(0.5, abs=0.05)
