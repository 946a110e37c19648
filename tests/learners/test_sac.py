"""SAC's arithmetic against torch's and Stable-Baselines3's, and toys with known answers."""

import math

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from torch.nn import functional

from carryover.errors import InputError
from carryover.learners.off_policy.learner import ReplayBuffer
from carryover.learners.policy import Policy
from carryover.learners.protocol import Batch
from carryover.learners.sac.agent import Agent
from carryover.learners.sac.learner import Learner, set_actor_gradient, set_critic_gradient
from carryover.learners.sac.settings import SAC

LOW, HIGH = np.array([-1.0, 0.0]), np.array([3.0, 1.0])
NORM_EPSILON = 1e-3


def random_batch(rng, rows, observations=3, low=LOW, high=HIGH):
    columns = (
        rng.normal(size=(rows, observations)),
        rng.uniform(low, high, (rows, len(low))),
        rng.normal(size=rows),
        rng.normal(size=(rows, observations)),
        rng.random(rows) < 0.3,
    )
    return Batch(*(column.astype(np.float32) for column in columns))


def in_torch(networks, norm="none"):
    """The same networks from torch's own layers, and their parameters as one leaf."""
    flat = torch.tensor(networks.flat, dtype=torch.float64, requires_grad=True)
    parts = flat.split([array.size for array in networks.arrays])
    arrays = [part.view(array.shape) for part, array in zip(parts, networks.arrays, strict=True)]
    each = len(arrays) // len(networks.layers)

    def one(copy, values, training):
        for depth, layer in enumerate(networks.layers):
            weight, bias, *affine = (array[copy] for array in arrays[depth * each :][:each])
            if norm == "batch":
                known = torch.tensor(networks.normalisers[depth].running[:, copy]).double()
                values = functional.batch_norm(values, *known, *affine, training, eps=NORM_EPSILON)
            values = values @ weight + bias
            if layer is not networks.layers[-1]:
                if norm == "layer":
                    values = functional.layer_norm(values, values.shape[1:], eps=NORM_EPSILON)
                values = values.relu()
        return values

    def forward(values, training=False):
        return torch.stack([one(copy, values, training) for copy in range(len(arrays[0]))])

    return forward, flat


def squashed(outputs, noise):
    mean, log_std = outputs.chunk(2, dim=1)
    normal = torch.distributions.Normal(mean, log_std.clamp(-20, 2).exp())
    raw = mean + normal.scale * torch.tensor(noise)
    return raw.tanh(), (normal.log_prob(raw) - (1 + 1e-6 - raw.tanh() ** 2).log()).sum(-1)


def close(ours, theirs):
    theirs = np.asarray(theirs)
    return np.abs(ours - theirs).max() <= 2e-4 * np.abs(theirs).max() + 1e-6


@pytest.mark.parametrize("norm", ["none", "layer", "batch"])
@settings(max_examples=8, deadline=None, derandomize=True, phases=[Phase.generate])
@given(st.integers(0, 2**32), st.lists(st.integers(3, 9), min_size=1, max_size=3), st.booleans())
def test_the_gradients_are_those_of_the_losses(norm, seed, hidden, has_extra):
    rng = np.random.default_rng(seed)
    sac = SAC(hidden=hidden, critic_hidden=hidden, critic_norm=norm, initial_temperature=0.4)
    agent = Agent(3, LOW, HIGH, sac, rng)
    agent.critics.flat += rng.normal(0, 0.2, len(agent.critics.flat))
    # Larger noise saturates tanh, where float32 and float64 part.
    batch, noise = random_batch(rng, 16), rng.standard_normal((16, 2), np.float32) / 3
    seen, taken, rewards, following, terminated = (torch.tensor(each).double() for each in batch)
    (actor, actors), (critics, critic_weights) = (
        in_torch(agent.actor),
        in_torch(agent.critics, norm),
    )

    next_actions, next_log_prob = squashed(actor(following)[0].detach(), noise)
    pairs = torch.cat([seen, (taken - torch.tensor([1, 0.5])) / torch.tensor([2, 0.5])], 1)
    next_pairs = torch.cat([following, next_actions], 1)
    q, next_q = critics(torch.cat([pairs, next_pairs]), training=True)[..., 0].chunk(2, dim=1)
    if norm != "batch":
        next_q = in_torch(agent.targets, norm)[0](next_pairs)[..., 0]
    target = rewards + sac.gamma * (1 - terminated) * (next_q.amin(0) - 0.4 * next_log_prob)
    expected = (q - target.detach()).square().mean(-1).sum() / 2
    assert close(set_critic_gradient(agent, batch, noise), expected.item())
    assert close(agent.critics.gradient, torch.autograd.grad(expected, critic_weights)[0])

    def extra(observations, mean, log_std):
        return (mean * observations[:, :2]).mean() + log_std.exp().mean()

    outputs = actor(seen)[0]
    actions, log_prob = squashed(outputs, noise)
    q = critics(torch.cat([seen, actions], 1))[..., 0].amin(0)
    expected = (0.4 * log_prob - q).mean()
    got, _ = set_actor_gradient(agent, batch.observations, noise, extra if has_extra else None)
    assert close(got, expected.item())
    if has_extra:
        radius = torch.tensor([2, 0.5])
        mean = torch.tensor(LOW) + radius * (outputs[:, :2].tanh() + 1)
        expected = expected + extra(seen, mean, outputs[:, 2:] + radius.log())
    assert close(agent.actor.gradient, torch.autograd.grad(expected, actors)[0])
    log_temperature = torch.tensor(math.log(0.4), requires_grad=True)
    (-log_temperature * (log_prob.detach() - 2)).mean().backward()
    assert close(agent.log_temperature.gradient[0], log_temperature.grad)


def test_a_textbook_update_is_that_of_stable_baselines3(monkeypatch):
    sb3 = pytest.importorskip("stable_baselines3")
    from stable_baselines3.common.logger import Logger
    from stable_baselines3.common.type_aliases import ReplayBufferSamples

    peer = sb3.SAC("MlpPolicy", gymnasium.make("Hopper-v5"), seed=0, buffer_size=9, device="cpu")
    peer.set_logger(Logger(None, []))
    high, rng = np.ones(3), np.random.default_rng(0)
    agent = Agent(11, -high, high, SAC(preset="textbook"), rng)

    def flat(get):
        """The peer's weights or gradients, laid out as ours are."""
        actor, pieces = peer.actor, []
        for layer in [*([each] for each in actor.latent_pi[::2]), [actor.mu, actor.log_std]]:
            pieces += [torch.cat([get(each.weight) for each in layer]).T]
            pieces += [get(each.bias) for each in layer]
        twins = zip(*(network[::2] for network in peer.critic.q_networks), strict=True)
        critics = [
            piece
            for pair in twins
            for piece in (*(get(e.weight).T for e in pair), *(get(e.bias) for e in pair))
        ]
        return [torch.cat([p.detach().flatten() for p in own]).numpy() for own in (pieces, critics)]

    agent.actor.flat[:], agent.critics.flat[:] = flat(lambda weight: weight)
    agent.targets.flat[:] = agent.critics.flat
    batch = random_batch(rng, 256, 11, -high, high)
    seen, taken, rewards, following, terminated = map(torch.tensor, batch)
    samples = ReplayBufferSamples(seen, taken, following, terminated[:, None], rewards[:, None])
    monkeypatch.setattr(peer.replay_buffer, "sample", lambda *_, **__: samples)
    # It draws the actor's noise first, and we draw the critics' first.
    noises = list(torch.tensor(np.random.default_rng(1).standard_normal((2, 256, 3), np.float32)))
    monkeypatch.setattr(
        torch.distributions.normal, "_standard_normal", lambda *_, **__: noises.pop()
    )
    seen_gradients = {}
    peer.critic.optimizer.register_step_pre_hook(
        lambda *_: seen_gradients.update({id(p): p.grad.clone() for p in peer.critic.parameters()})
    )
    peer.train(gradient_steps=1, batch_size=256)
    scalars = Learner.update(agent, batch, None, np.random.default_rng(1))
    logged = peer.logger.name_to_value

    for name in ("critic_loss", "actor_loss"):
        assert scalars[name] == pytest.approx(logged[f"train/{name}"], rel=1e-4)
    actor, critics = flat(lambda weight: seen_gradients.get(id(weight), weight.grad))
    assert close(agent.actor.gradient, actor)
    assert close(agent.critics.gradient, critics)
    assert close(agent.log_temperature.gradient, peer.log_ent_coef.grad)
    assert close(agent.log_temperature.flat, peer.log_ent_coef.detach())
    follower = peer.critic_target.q_networks[0][2].weight.detach().T
    assert np.abs(agent.targets.layers[1].weight[0] - follower.numpy()).mean() < 1e-8


class Toy(gymnasium.Env):
    """One state. The reward is 1 - (a - 2)², or 1 if `flat`. Each step is the last if `dies`."""

    observation_space, action_space = Box(-1, 1, (1,)), Box(-1, 3, (1,))

    def __init__(self, flat=False, dies=False):
        self.flat, self.dies = flat, dies

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(1, np.float32), {}

    def step(self, action):
        reward = 1.0 if self.flat else 1 - float(action[0] - 2) ** 2
        return np.zeros(1, np.float32), reward, self.dies, False, {}


for name, flat, dies in (("Bandit", False, True), ("Timed", True, False), ("Mortal", True, True)):
    gymnasium.register(f"{name}-v0", Toy, max_episode_steps=2, kwargs={"flat": flat, "dies": dies})


@pytest.mark.parametrize(("norm", "entropy"), [("none", -1), ("layer", 0), ("batch", -1)])
def test_it_finds_a_bandits_best_action_at_the_target_entropy(trained, norm, entropy):
    sac = {"critic_norm": norm, "target_entropy": entropy, "learning_rate": 0.01, "actor_delay": 1}
    run = trained(robot="Bandit-v0", steps=1500, sac=sac)
    assert run.method.policy()(np.zeros(1))[0] == pytest.approx(2, abs=0.2)
    assert run.rows[-1]["entropy"] == pytest.approx(entropy, abs=0.15)


@pytest.mark.parametrize("norm", ["none", "batch"])
@pytest.mark.parametrize(("robot", "value"), [("Timed-v0", 1 / (1 - 0.8)), ("Mortal-v0", 1)])
def test_a_value_runs_on_past_a_time_limit_and_not_past_a_death(trained, norm, robot, value):
    sac = {"gamma": 0.8, "tau": 0.2, "initial_temperature": 1e-6, "learning_rate": 0.01}
    sac["updates_per_step"] = 1
    agent = trained(robot=robot, steps=500, sac=sac | {"critic_norm": norm}).method.agent
    actions = agent.to_unit(agent.sample(np.zeros((32, 1)), np.random.default_rng(0))[0])
    q = agent.critics.forward(np.hstack([0 * actions, actions]))
    assert q.mean() == pytest.approx(value, rel=0.1)


def test_a_stored_policy_acts_as_the_actor_and_restores_the_agent(trained, experiment):
    first = trained(steps=300, sac={}).method
    stored = Policy.from_arrays(first.policy().to_arrays())
    seen = np.random.default_rng(0).normal(size=(5, 11))
    means = first.agent.actor.forward(first.agent.inputs(seen))[0, :, :3]
    assert stored(seen) == pytest.approx(np.tanh(means), abs=1e-6)
    second = experiment("sac-tune", sac={}, policy=stored).method
    np.testing.assert_equal(second.policy().to_arrays(), stored.to_arrays())
    assert not len(second.learner.buffer)
    with pytest.raises(InputError, match="critic_hidden"):
        experiment("sac-tune", sac={"critic_hidden": [7]}, policy=stored)


def test_the_buffer_keeps_the_newest_rows_whole():
    rng, buffer = np.random.default_rng(0), ReplayBuffer(5, 3, 2)
    old, new = random_batch(rng, 3), random_batch(rng, 4)
    buffer.add(old), buffer.add(new)
    expected = {*map(tuple, np.column_stack(old)[2:]), *map(tuple, np.column_stack(new))}
    assert {*map(tuple, np.column_stack(buffer.sample(200, rng)))} == expected
