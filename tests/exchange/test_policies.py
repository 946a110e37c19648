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
from carryover.shifts.settings import Robot
from carryover.staleness.revisions import expand
from carryover.study.load import load_study
from carryover.transfer.experiment import Experiment
from carryover.transfer.policies import source_policy_of

pytestmark = pytest.mark.filterwarnings("ignore")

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


def read(name, normaliser=None, actions=None, robot="Pendulum-v1"):
    return read_foreign(Path(name), Robot(name=robot), normaliser and Path(normaliser), actions)


def export(module, example, outputs=("actions",)):
    names = {"input_names": ["obs"], "output_names": list(outputs)}
    torch.onnx.export(module, (example,), "policy.onnx", dynamo=False, **names)
    return "policy.onnx"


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
    assert bool(back.graph) == (name == "residual")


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


@pytest.mark.parametrize("method", ["zero-shot", "residual"])
def test_a_graph_with_elu_is_stored_scored_and_exported(write, command, method):
    layers = torch.nn.Sequential(torch.nn.Linear(3, 8), torch.nn.ELU(), torch.nn.Linear(8, 1))
    np.savez("stats.npz", mean=[0, 0, 1], var=[1, 1, 4], clip_obs=1.5)
    task = f"source_policy: {export(layers, torch.zeros(1, 3))}, source_normaliser: stats.npz"
    study = write((STUDY % task).replace("warm-start", method))
    folder = Path(command("train", study, "--task", "t", "--method", method).out.strip())
    Path("policy.onnx").unlink()
    policy = carryover.load_policy(folder)
    inputs = torch.tensor(((SEEN - [0, 0, 1]) / [1, 1, 2]).clip(-1.5, 1.5)).float()
    expected = layers(inputs).detach().numpy().clip(LOW, HIGH)
    np.testing.assert_allclose((policy.base or policy)(SEEN), expected, atol=1e-5)
    recorded = json.loads((folder / "result.json").read_text())["final_return"]
    assert json.loads(command("evaluate", folder, "--json").out)["return"] == recorded
    assert command("export", folder, "--output", "out.onnx").status == 0
    onnx.checker.check_model("out.onnx", full_check=True)
    np.testing.assert_allclose(in_onnxruntime("out.onnx", SEEN), policy(SEEN), atol=1e-5)


class Calling(torch.nn.Module):
    def __init__(self, inner, call):
        super().__init__()
        self.inner, self.call = inner, call

    def forward(self, observations):
        return self.call(self.inner, observations)


@pytest.mark.parametrize(
    "call",
    [
        lambda net, x: net(x.clamp(min=-1e4)),
        lambda net, x: net(x).clamp(-1.9999, 2),
        lambda net, x: net(x - x.mean(dim=0) / 2),
    ],
    ids=["a clip that no visited state reaches", "a slightly tighter range", "mixed rows"],
)
def test_what_no_perceptron_does_is_not_dropped(write, call):
    module = Calling(torch.nn.Linear(3, 1), call)
    module.inner.weight.data[:], module.inner.bias.data[:] = torch.tensor([1e-5, 1, 1]), 0
    rows = torch.tensor([[-1e5, 0, 0], [0, -9, -9], [0.5, 0.5, 0.5]])
    expected = torch.cat([module(row[None]) for row in rows]).detach().numpy().clip(LOW, HIGH)
    policy = read(export(module, rows[:1]))
    np.testing.assert_allclose(policy(rows.numpy()), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("call", "outputs", "message"),
    [
        (lambda net, x: net(x) + torch.randn_like(net(x)), ["a"], "Export the deterministic"),
        (lambda net, x: (net(x), -net(x)), ["value", "mu"], "Name the one with the actions"),
        (lambda net, x: net(x).argmax(1, keepdim=True), ["a"], "continuous actions"),
        (lambda net, x: net(x).log(), ["a"], "gives NaN"),
        (lambda net, x: net(x).clamp(-1, 1), ["a"], "`source_actions: normalised`"),
    ],
)
def test_a_graph_that_may_not_give_the_actions_is_refused(write, call, outputs, message):
    torch.manual_seed(0)
    with pytest.raises(carryover.InputError, match=message):
        read(export(Calling(torch.nn.Linear(3, 1), call), torch.zeros(1, 3), outputs))


def test_a_model_in_onnxs_newest_opset_runs(write):
    model = onnx.parser.parse_model(
        f'<ir_version: {onnx.IR_VERSION}, opset_import: ["": {onnx.defs.onnx_opset_version()}]> '
        "p (float[1, 3] x) => (float[1, 1] y) <float[3, 1] w = {1, 1, 1}> "
        "{a = Gemm(x, w) y = Sin(a)}"
    )
    policy = read(write(model.SerializeToString(), "policy.onnx"), actions="raw")
    np.testing.assert_allclose(policy(SEEN)[:, 0], np.sin(SEEN.sum(axis=1)), atol=1e-5)


def test_a_stored_graph_may_not_read_a_file(write):
    from safetensors.numpy import save

    from carryover.store.folder import seal

    model = onnx.load_from_string(onnx_bytes(network()))
    onnx.save(model, "a.onnx", save_as_external_data=True, location="secret", size_threshold=0)
    shared = carryover.Policy([], LOW, HIGH, graph=Path("a.onnx").read_bytes())
    files = dict.fromkeys(["spec.json", "result.json", "provenance.json"], b"{}")
    files["policy.safetensors"] = save(shared.to_arrays())
    seal(Path("run"), "key", [write(files[name], f"run/{name}").name for name in files])
    with pytest.raises(carryover.InputError, match="keeps its weights in the file secret"):
        carryover.load_policy("run")


@pytest.mark.parametrize("algorithm", ["PPO", "SAC"])
def test_stable_baselines3s_own_export_gives_its_actions_or_a_question(write, command, algorithm):
    sb3 = pytest.importorskip("stable_baselines3")
    own = {"buffer_size": 1} if algorithm == "SAC" else {}
    model = getattr(sb3, algorithm)("MlpPolicy", "Pendulum-v1", seed=0, **own)
    module = Calling(model.policy, lambda policy, x: policy(x, deterministic=True))
    task = f"source_policy: {export(module, torch.zeros(1, 3), outputs=())}"
    if algorithm == "SAC":
        done = command("check", write(STUDY % task))
        assert (done.status, "`source_actions: normalised`" in done.err) == (2, True), done.err
        task += ", source_actions: normalised"
    (run,) = expand(load_study(write(STUDY % task))[0])
    policy = source_policy_of(run.spec, None)
    np.testing.assert_allclose(policy(SEEN), model.predict(SEEN, deterministic=True)[0], atol=1e-5)
    assert policy.layers


@pytest.mark.parametrize("robot", ["Pendulum-v1", "InvertedPendulum-v5"])
@pytest.mark.parametrize(("algorithm", "steps"), [("PPO", 8), ("SAC", 70), ("TD3", 200)])
def test_only_a_zip_that_was_trained_normalised_needs_statistics(write, robot, algorithm, steps):
    sb3 = pytest.importorskip("stable_baselines3")
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    own = {"n_steps": 8} if algorithm == "PPO" else {"learning_starts": 999, "buffer_size": 9}
    for name, wrap in (("raw.zip", lambda env: env), ("normalised.zip", VecNormalize)):
        env = wrap(DummyVecEnv([lambda: gymnasium.make(robot)]))
        settings = {"seed": 0, "policy_kwargs": {"net_arch": [4]}, **own}
        getattr(sb3, algorithm)("MlpPolicy", env, **settings).learn(steps).save(name)
    assert read("raw.zip", robot=robot).layers
    with pytest.raises(carryover.InputError, match="add `source_normaliser: stats"):
        read("normalised.zip", robot=robot)
    env = gymnasium.wrappers.NormalizeObservation(gymnasium.make(robot))
    getattr(sb3, algorithm)("MlpPolicy", env, **settings).learn(steps).save("wrapped.zip")
    with pytest.raises(carryover.InputError, match="add `source_normaliser: stats"):
        read("wrapped.zip", robot=robot)
    task = "source_policy: normalised.zip, source_normaliser: none"
    (run,) = expand(load_study(write((STUDY % task).replace("Pendulum-v1", robot)))[0])
    assert source_policy_of(run.spec, None).layers


def test_a_zip_with_more_than_a_plain_actor_is_refused(write):
    sb3 = pytest.importorskip("stable_baselines3")

    class Mirrored(sb3.sac.MlpPolicy):
        def _predict(self, observation, deterministic=False):
            return -super()._predict(observation, deterministic)

    sb3.SAC(Mirrored, "Pendulum-v1", buffer_size=1, policy_kwargs={"net_arch": []}).save("own")
    with pytest.raises(carryover.InputError, match=r"a policy class from.*to ONNX"):
        read("own.zip")
    model = sb3.SAC("MlpPolicy", "Pendulum-v1", buffer_size=1, policy_kwargs={"net_arch": [4]})
    # As the batch renorm of sb3-contrib's CrossQ, it has statistics and no `weight`.
    model.actor.latent_pi.append(torch.nn.BatchNorm1d(4, affine=False))
    model.save("normed")
    with pytest.raises(carryover.InputError, match=r"running_mean.*to ONNX"):
        read("normed.zip")


def test_a_zip_for_other_bounds_needs_to_be_told_what_its_actions_are(write):
    sb3 = pytest.importorskip("stable_baselines3")
    env = gymnasium.wrappers.RescaleAction(gymnasium.make("Pendulum-v1"), -1, 1)
    (model := sb3.TD3("MlpPolicy", env, buffer_size=1, policy_kwargs={"net_arch": [4]})).save("m")
    with pytest.raises(carryover.InputError, match="`source_actions: normalised`"):
        read("m.zip")
    own = model.predict(SEEN, deterministic=True)[0]
    np.testing.assert_allclose(read("m.zip", actions="raw")(SEEN), own, atol=1e-5)
    np.testing.assert_allclose(
        read("m.zip", actions="normalised")(SEEN), env.action(own), atol=1e-5
    )


def test_a_small_file_of_a_huge_array_is_refused_unread(write):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    for name, zeros, message in (("big", 11_000_000, "past the limit"), ("lying", 8, "an NPZ")):
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as z, z.open("mean.npy", "w") as file:
            np.lib.format.write_array_header_1_0(file, header)
            file.write(bytes(zeros))
        with pytest.raises(carryover.InputError, match=message):
            read("unread.onnx", name)
    torch.save({"action_net.weight": torch.zeros(1).expand(10**6, 10**6)}, stored := io.BytesIO())
    with zipfile.ZipFile("model.zip", "w") as archive:
        archive.writestr("data", "{}"), archive.writestr("policy.pth", stored.getvalue())
    with pytest.raises(carryover.InputError, match="past the limit"):
        read("model.zip")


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
        ("source_policy: in.onnx, source_normaliser: typo.npz", "Did you mean 'clip_obs'"),
        ("source_actions: raw", "goes with a `source_policy`"),
        ("source_normaliser: stats.npz", "goes with a `source_policy`"),
        ("source_policy: stats.npz", "must be a run's folder, an .onnx file"),
    ],
)
def test_check_names_what_is_wrong_with_a_policys_files(write, command, task, message):
    write(b"text", "bad.onnx"), write(b"text", "bad.zip"), write(onnx_bytes(network()), "in.onnx")
    np.savez("stats.npz", mean=np.zeros(2), var=np.ones(2))
    np.savez("typo.npz", mean=np.zeros(3), var=np.ones(3), clip=5)
    done = command("check", write(STUDY % task))
    assert (done.status, message in done.err) == (2, True), done.err
