"""Policies in and out, against onnxruntime and Stable-Baselines3."""

import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import onnx
import onnxruntime
import pytest
import torch

import carryover
from carryover.exchange.onnx_out import onnx_bytes
from carryover.exchange.reading import read_foreign
from carryover.jobs.policies import source_policy_of
from carryover.runs.keys import expand
from carryover.study.load import load_study
from carryover.transfer.experiment import Experiment

LOW, HIGH = np.array([-2.0]), np.array([2.0])
SEEN = (np.random.default_rng(0).normal(size=(50, 3)) * [1, 1, 4]).astype(np.float32)
STUDY = """
seeds: 1
transfer:
  target_steps: 16
  ppo: {hidden: [16]}
  sac: {hidden: [16], critic_hidden: [8]}
  evaluation: {points: 1, episodes: 1}
  tasks:
    t: {robot: Pendulum-v1, target: {kwargs: {g: 5}}, %s}
  methods: [warm-start]
"""


def network(**settings):
    rng = np.random.default_rng(1)
    layers = [(rng.normal(0, 0.4, (n, m)), rng.normal(0, 0.1, n)) for n, m in ((16, 3), (1, 16))]
    layers = [(weight.astype(np.float32), bias.astype(np.float32)) for weight, bias in layers]
    return carryover.Policy(layers, LOW, HIGH, **settings)


def in_onnxruntime(model, observations):
    return onnxruntime.InferenceSession(model).run(["actions"], {"obs": observations})[0]


def read(name, normaliser=None):
    return read_foreign(Path(name), normaliser and Path(normaliser), 3, LOW, HIGH)


NORMALISED = network(mean=np.array([0.1, 0.2, 0.3]), std=np.array([1, 0.1, 3]))
POLICIES = {
    "ppo": NORMALISED,
    "sac": network(activation="relu", squash=True),
    "residual": replace(NORMALISED, base=network()),
}


@pytest.mark.parametrize("name", POLICIES)
def test_onnx_gives_the_policys_actions_there_and_back(write, name):
    policy = POLICIES[name]
    onnx.checker.check_model(model := onnx_bytes(policy), full_check=True)
    np.testing.assert_allclose(in_onnxruntime(model, SEEN), policy(SEEN), atol=1e-5)
    back = read(write(model, "policy.onnx"))
    np.testing.assert_allclose(back(SEEN), policy(SEEN), atol=1e-5)
    assert isinstance(back, carryover.Policy) == (name != "residual")


def test_an_exported_run_drives_plain_gymnasium(write, command):
    write(onnx_bytes(NORMALISED), "in.onnx")
    study = write(STUDY % "source_policy: in.onnx")
    folder = command("train", study, "--task", "t", "--method", "warm-start").out.strip()
    assert command("export", folder, "--output", "out.onnx").status == 0
    env, policy = gymnasium.make("Pendulum-v1"), carryover.load_policy(folder)
    session, (seen, _) = onnxruntime.InferenceSession("out.onnx"), env.reset(seed=0)
    for _ in range(50):
        action = session.run(["actions"], {"obs": seen[None]})[0][0]
        np.testing.assert_allclose(action, policy(seen), atol=1e-5)
        seen = env.step(action)[0]
    assert command("export", folder, "--output", write(b"mine", "mine.onnx")).status == 2


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("activation", [torch.nn.ELU, torch.nn.Tanh])
def test_onnx_from_torch_for_one_observation_at_a_time(write, activation):
    layers = torch.nn.Sequential(torch.nn.Linear(3, 8), activation(), torch.nn.Linear(8, 1))
    names = {"input_names": ["obs"], "output_names": ["actions"]}
    torch.onnx.export(layers, (torch.zeros(1, 3),), "policy.onnx", dynamo=False, **names)
    expected = layers(torch.from_numpy(SEEN)).detach().numpy().clip(LOW, HIGH)
    np.testing.assert_allclose(read("policy.onnx")(SEEN), expected, atol=1e-5)


@pytest.mark.parametrize("algorithm", ["PPO", "SAC", "TD3"])
def test_a_model_that_stable_baselines3_trained_acts_as_it_does_there(write, algorithm):
    sb3 = pytest.importorskip("stable_baselines3")
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    env = VecNormalize(DummyVecEnv([lambda: gymnasium.make("Pendulum-v1")]), clip_obs=2.0)
    own = {"n_steps": 64} if algorithm == "PPO" else {"learning_starts": 56, "buffer_size": 64}
    layers = {"net_arch": [8, 8]} | ({} if algorithm == "SAC" else {"activation_fn": torch.nn.ReLU})
    model = getattr(sb3, algorithm)(
        "MlpPolicy", env, learning_rate=0.02, seed=0, policy_kwargs=layers, **own
    )
    model.learn(64).save("model.zip")
    np.savez("stats.npz", mean=env.obs_rms.mean, var=env.obs_rms.var, clip_obs=2.0)
    expected = model.predict(env.normalize_obs(SEEN), deterministic=True)[0]
    assert expected.std() > 0.01
    np.testing.assert_allclose(read("model.zip", "stats.npz")(SEEN), expected, atol=1e-5)


class MakesAFile:
    def __reduce__(self):
        return open, ("ran", "w")


def test_no_pickle_in_a_zip_is_run(write):
    import base64
    import pickle

    def save(weights):
        torch.save(weights, stored := io.BytesIO())
        code = {":serialized:": base64.b64encode(pickle.dumps(MakesAFile())).decode()}
        with zipfile.ZipFile("model.zip", "w") as archive:
            archive.writestr("data", json.dumps({"policy_class": code, "policy_kwargs": code}))
            archive.writestr("policy.pth", stored.getvalue())
            archive.writestr("pytorch_variables.pth", pickle.dumps(MakesAFile()))

    save({"action_net.weight": torch.ones(1, 3), "action_net.bias": torch.zeros(1)})
    assert read("model.zip")(np.array([0.25, 0.25, 1])) == [1.5]
    with pytest.raises(carryover.InputError, match="Pickles are never loaded"):
        read("model.zip", write(pickle.dumps(MakesAFile()), "vecnormalize.pkl"))
    save({"action_net.weight": MakesAFile()})
    with pytest.raises(carryover.InputError, match="runs no code"):
        read("model.zip")
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("learner", "teacher", "error"),
    [("ppo", "ppo", 1e-5), ("sac", "sac", 1e-5), ("ppo", "sac", 0.1), ("sac", "ppo", 0.1)],
)
def test_warm_start_copies_a_network_of_its_shape_and_distils_another(
    write, learner, teacher, error
):
    write(onnx_bytes(POLICIES[teacher]), "in.onnx")
    (run,) = expand(load_study(write(STUDY % f"source_policy: in.onnx, learner: {learner}"))[0])
    student = Experiment(run.spec, source_policy_of(run.spec, None), print).method.policy()
    env = gymnasium.make("Pendulum-v1")
    seen = np.array([env.reset(seed=seed)[0] for seed in range(100)])
    actions = POLICIES[teacher](seen)
    assert abs(student(seen) - actions).mean() < error * actions.std()


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ("source_policy: bad.onnx", "is no ONNX policy"),
        ("source_policy: bad.zip", "is no model of Stable-Baselines3"),
        ("source_policy: in.onnx, source_normaliser: stats.npz", "this robot's 3 observations"),
        ("source_normaliser: stats.npz", "goes with a `source_policy`"),
        ("source_policy: stats.npz", "must be a run's folder, an .onnx file"),
    ],
)
def test_check_names_what_is_wrong_with_a_policys_files(write, command, task, message):
    write(b"text", "bad.onnx"), write(b"text", "bad.zip"), write(onnx_bytes(network()), "in.onnx")
    np.savez("stats.npz", mean=np.zeros(2), var=np.ones(2))
    done = command("check", write(STUDY % task))
    assert (done.status, message in done.err) == (2, True), done.err
