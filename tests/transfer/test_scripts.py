"""Another library's training loop as a method: its budget, and the policy that it leaves."""

import copy
import os
import runpy
from pathlib import Path

import gymnasium
import numpy as np
import onnxruntime
import pytest
import stable_baselines3 as sb3
import torch
from fixtures.experiments import make_spec, with_method
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from torch import nn

import carryover
from carryover.errors import RunError
from carryover.exchange.onnx_out import onnx_bytes
from carryover.transfer.scripts import as_policy

SPEC = make_spec(robot="InvertedPendulum-v5", steps=100, points=2)
SEEN = np.random.default_rng(0).normal(0, 0.3, (50, 4))
BOUNDS = np.array([-3.0]), np.array([3.0])


def exported(policy):
    stored = carryover.Policy.from_arrays(policy.to_arrays())
    session = onnxruntime.InferenceSession(onnx_bytes(stored))
    return session.run(None, {"obs": SEEN.astype(np.float32)})[0]


def script(make):
    class Script(carryover.Method):
        def learn(self):
            self.model = make(lambda: self.context.target.environment(self.context.rng("env")))
            self.model.learn(total_timesteps=self.context.target.budget)
            self.has_returned = True

        def policy(self):
            return self.model

    return Script


PPO = {"n_steps": 16, "batch_size": 16, "n_epochs": 2, "learning_rate": 0.01, "seed": 0}
SAC = {"learning_starts": 80, "batch_size": 8, "train_freq": 7, "seed": 0}
MODELS = {
    "PPO": lambda env: sb3.PPO("MlpPolicy", env(), **PPO),
    "PPO on three normalised robots": lambda env: sb3.PPO(
        "MlpPolicy", VecNormalize(DummyVecEnv([env] * 3), clip_obs=3), **PPO
    ),
    "PPO with ELU": lambda env: sb3.PPO(
        "MlpPolicy", env(), policy_kwargs={"activation_fn": nn.ELU}, **PPO
    ),
    "SAC": lambda env: sb3.SAC("MlpPolicy", env(), policy_kwargs={"net_arch": [512, 512]}, **SAC),
    "TD3": lambda env: sb3.TD3("MlpPolicy", env(), policy_kwargs={"net_arch": [8]}, **SAC),
}


@pytest.mark.parametrize("name", MODELS)
def test_learn_returns_at_the_budget_and_the_export_gives_predicts_actions(name):
    (run := with_method(SPEC, script(MODELS[name]), None)).run()
    model, policy = run.method.model, run.policy()
    assert run.result()["target_steps"] == 100 and run.method.has_returned
    seen = model.get_env().normalize_obs(SEEN) if "normalised" in name else SEEN
    wanted = model.predict(seen, deterministic=True)[0]
    assert wanted.std() > 1e-3 and exported(policy) == pytest.approx(wanted, abs=1e-5)
    assert bool(policy.graph) == ("ELU" in name)


def test_the_example_is_a_method_in_under_twenty_lines():
    path = Path(__file__).parents[2] / "examples/sac.py"
    kind = runpy.run_path(str(path))["SoftActorCritic"]
    (run := with_method(SPEC, kind, None, learning_starts=98, buffer_size=100)).run()
    wanted = run.method.model.predict(SEEN, deterministic=True)[0]
    assert exported(run.policy()) == pytest.approx(wanted, abs=1e-5)
    assert len(path.read_text().splitlines()) < 20


def test_storing_the_policy_at_each_point_changes_no_training():
    def weights(points):
        spec = make_spec(robot="InvertedPendulum-v5", steps=100, points=points)
        (run := with_method(spec, script(MODELS["PPO"]), None)).run()
        return run.method.model.policy.parameters_to_vector()

    assert np.array_equal(weights(1), weights(5))


def test_a_loop_without_end_is_stopped_at_the_budget_and_copies_count(capfd):
    class Endless(carryover.Method):
        def learn(self):
            env = self.context.target.environment(self.context.rng("env"))
            env.reset()
            self.taken = 0
            for each in [env, copy.deepcopy(env)] * 100:
                try:
                    each.step(self.context.low)
                except Exception:
                    continue
                self.taken += 1

        def policy(self):
            return lambda seen: np.full((len(seen), 1), self.taken / 100)

    (run := with_method(SPEC, Endless, None)).run()
    assert run.method.taken == run.result()["target_steps"] == 100
    assert len(run.curve.returns) == 3 and "The budget is spent" in capfd.readouterr().err


def test_a_step_in_another_process_is_refused():
    context = with_method(SPEC, carryover.Method, None).method.context
    env = context.target.environment(context.rng("env"))
    if not (child := os.fork()):
        try:
            env.step(context.low)
        except RunError as error:
            os._exit(3 if "DummyVecEnv" in str(error) else 1)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 3


@pytest.mark.parametrize("kind", [torch.float32, torch.float64])
def test_a_torch_module_is_stored_as_it_acts_outside_training(kind):
    torch.manual_seed(0)
    layers = nn.BatchNorm1d(4), nn.Linear(4, 8), nn.Dropout(), nn.LayerNorm(8), nn.Linear(8, 1)
    module = nn.Sequential(*layers).to(kind)
    module(torch.randn(9, 4, dtype=kind) + 1)
    module[0].eval()
    policy = as_policy(module, 4, *BOUNDS)
    assert [part.training for part in module] == [False, True, True, True, True]
    wanted = module.eval()(torch.tensor(SEEN, dtype=kind)).detach().numpy()
    assert exported(policy) == pytest.approx(wanted, abs=1e-5)
    assert __file__.encode() not in policy.graph


class Odd(nn.Module):
    def __init__(self, forward):
        super().__init__()
        self.forward = forward


@pytest.mark.parametrize(
    ("forward", "message"),
    [
        (lambda x: x[:, :1] + torch.randn_like(x[:, :1]), "RandomNormalLike"),
        (lambda x: x[:, :1] if x.abs().max() > 50 else -x[:, :1], "its trace gives other actions"),
        (lambda x: (x[:, :1], x[:, 1]), "returns a tuple"),
        (lambda x: x.tanh(), r"the shape \(256, 4\)"),
    ],
)
def test_a_module_that_cannot_be_stored_is_refused_with_the_reason(forward, message):
    with pytest.raises(RunError, match=message):
        as_policy(Odd(lambda x: forward(x.float())), 4, *BOUNDS)


def test_a_module_that_takes_and_gives_arrays_is_only_scored():
    module = Odd(lambda seen: np.asarray(seen)[:, :1])
    assert as_policy(module, 4, *BOUNDS) is module


@pytest.mark.parametrize(
    ("wrap", "message"),
    [
        (gymnasium.wrappers.NormalizeObservation, "NormalizeObservation changes"),
        (lambda env: gymnasium.wrappers.RescaleAction(env, -1, 1), "other bounds"),
    ],
)
def test_a_wrapper_that_would_be_lost_is_refused(wrap, message):
    kind = script(lambda env: sb3.PPO("MlpPolicy", wrap(env()), **PPO))
    with pytest.raises(RunError, match=message):
        with_method(SPEC, kind, None).run()
