"""Random policies, saved by torch and by Stable-Baselines3, act as they do there or are refused."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import RescaleAction
from torch import nn

import carryover
from carryover.exchange.reading import read_foreign
from carryover.shifts.settings import Robot

pytestmark = pytest.mark.filterwarnings("ignore")

CASES = 40
ACTIVATIONS = [nn.Tanh, nn.ReLU] * 4 + [nn.ELU, nn.SiLU, nn.GELU, nn.Mish, nn.LeakyReLU, nn.SELU]
ACTIVATIONS += [nn.Sigmoid, nn.Softplus, nn.Softsign, nn.ReLU6, nn.Hardtanh]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def reacher(low, high):
    return RescaleAction(gymnasium.make("Reacher-v5").unwrapped, *np.float32([low, high]))


@pytest.fixture
def robots(monkeypatch, write):
    spec = gymnasium.envs.registration.EnvSpec("Bounded-v0", reacher, max_episode_steps=50)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)

    def robot(rng):
        """One with random bounds, its environment, and observations near and far."""
        centre, radius = rng.normal(0, 2, 2) * rng.integers(2), 10 ** rng.uniform(-1, 1, 2)
        centre, radius = pick(rng, [(np.zeros(2), np.ones(2)), *[(centre, radius)] * 3])
        low, high = centre - radius, centre + radius
        kwargs = {"low": low.tolist(), "high": high.tolist()}
        env = gymnasium.make(spec.id, **kwargs)
        env.reset(seed=1), env.action_space.seed(1)
        seen = np.array([env.step(env.action_space.sample())[0] for _ in range(40)])
        return Robot(name=spec.id, kwargs=kwargs), env, np.concatenate([seen, 4 * seen])

    return robot


def statistics(rng):
    """As VecNormalize applies them, and their file; or none."""
    if rng.random() < 0.6:
        return lambda seen: seen, None
    mean, var, clip = rng.normal(size=10), 10 ** rng.uniform(-2, 2, 10), pick(rng, [2, 10, np.inf])
    np.savez("stats.npz", mean=mean, var=var, clip_obs=clip)
    return lambda seen: ((seen - mean) / np.sqrt(var + 1e-8)).clip(-clip, clip), Path("stats.npz")


class Affine(nn.Module):
    def __init__(self, scale, offset):
        super().__init__()
        self.scale, self.offset = torch.tensor(scale).float(), torch.tensor(offset).float()

    def forward(self, values):
        return values * self.scale + self.offset


def random_network(rng, low, high):
    """The module, and whether its outputs stand for ±1."""
    before = [Affine(10 ** rng.uniform(-1, 1, 10), rng.normal(size=10)), nn.Hardtanh(-3, 5)]
    layers, width = before[: rng.integers(3)], 10
    activation, norm = pick(rng, ACTIVATIONS), pick(rng, [None, None, nn.LayerNorm, nn.BatchNorm1d])
    for wider in rng.integers(4, 24, rng.integers(3)).tolist():
        layers += [nn.Linear(width, wider), *([norm(wider)] if norm else []), activation()]
        width = wider
    stretch = Affine((high - low) / 2, (high + low) / 2)
    after = pick(rng, [[], [stretch], [nn.Tanh(), stretch], [nn.Tanh()], [nn.Hardtanh(), stretch]])
    network = nn.Sequential(*layers, nn.Linear(width, 2), *after)
    network(3 * torch.randn(9, 10) + 1)
    return network.eval(), isinstance(network[-1], nn.Tanh)


def test_random_onnx_policies(robots, record_property):
    asked = perceptrons = 0
    for seed in range(CASES):
        rng, _ = np.random.default_rng(seed), torch.manual_seed(seed)
        robot, env, seen = robots(rng)
        low, high = env.action_space.low, env.action_space.high
        (network, is_unit), (normalise, file) = random_network(rng, low, high), statistics(rng)
        file = None if isinstance(network[min(1, len(network) - 1)], nn.Hardtanh) else file
        settings = {"input_names": ["x"], "opset_version": pick(rng, [11, 13, 17, 20])}
        settings["dynamic_axes"] = pick(rng, [None, {"x": {0: "n"}}])
        example = torch.zeros(pick(rng, [1, 1, 4]), 10)
        torch.onnx.export(network, (example,), "policy.onnx", dynamo=False, **settings)
        own = network(torch.tensor(normalise(seen) if file else seen).float()).detach().numpy()
        expected = (low + (own + 1) / 2 * (high - low) if is_unit else own).clip(low, high)
        try:
            policy = read_foreign(Path("policy.onnx"), robot, file)
        except carryover.InputError as error:
            assert "`source_actions: " in str(error), seed
            asked += 1
            answer = "normalised" if is_unit else "raw"
            policy = read_foreign(Path("policy.onnx"), robot, file, answer)
        perceptrons += bool(policy.layers)
        np.testing.assert_allclose(policy(seen), expected, 0, 1e-4, err_msg=f"seed {seed}")
    record_property("accepted without a question", f"{CASES - asked} of {CASES}")
    assert asked < CASES / 4 < perceptrons < CASES


def test_random_models_of_stable_baselines3(robots, record_property):
    sb3, accepted = pytest.importorskip("stable_baselines3"), 0
    for seed in range(CASES):
        rng = np.random.default_rng(seed)
        robot, env, seen = robots(rng)
        name, activation = pick(rng, ["PPO", "A2C", "SAC", "TD3", "DDPG"]), pick(rng, ACTIVATIONS)
        layers = rng.integers(4, 24, rng.integers(3)).tolist()
        options = {"net_arch": layers, "activation_fn": activation}
        own = {} if name in ("PPO", "A2C") else {"buffer_size": 1}
        if name in ("PPO", "A2C", "SAC") and layers and rng.random() < 0.4:
            own["use_sde"] = True
            options |= {"clip_mean": 0.5} if name == "SAC" else {"squash_output": seed % 2 == 0}
        model = getattr(sb3, name)("MlpPolicy", env, seed=seed, policy_kwargs=options, **own)
        for weights in model.policy.parameters():
            weights.data.normal_(0, 0.3)
        model.save("model.zip")
        normalise, file = statistics(rng)
        try:
            policy = read_foreign(Path("model.zip"), robot, file)
        except carryover.InputError as error:
            assert f"the activation {activation.__name__}" in str(error), seed
            continue
        accepted += 1
        expected = model.predict(normalise(seen), deterministic=True)[0]
        np.testing.assert_allclose(policy(seen), expected, 0, 1e-4, err_msg=f"seed {seed}")
    record_property("accepted", f"{accepted} of {CASES}")
    assert accepted > 0.8 * CASES
