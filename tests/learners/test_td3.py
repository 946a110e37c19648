"""TD3 against autograd through the paper's losses, and on a task that it must learn."""

import numpy as np
import pandas as pd
import pytest
import torch

from carryover.learners.protocol import Batch
from carryover.learners.td3.agent import Agent
from carryover.learners.td3.learner import set_actor_gradient, set_critic_gradient
from carryover.learners.td3.settings import TD3


def in_torch(networks):
    leaves = [torch.tensor(array, requires_grad=True) for array in networks.arrays]

    def forward(values):
        for depth in range(0, len(leaves), 2):
            values = (values.relu() if depth else values) @ leaves[depth] + leaves[depth + 1]
        return values

    def gradient(loss):
        parts = torch.autograd.grad(loss, leaves, retain_graph=True)
        return torch.cat([part.ravel() for part in parts]).numpy()

    return forward, gradient


def test_its_gradients_are_those_of_the_papers_losses():
    rng, low, high = np.random.default_rng(0), np.array([-1.0, 0]), np.array([3.0, 1])
    settings = TD3(hidden=[8], critic_hidden=[8, 8], normalise_observations=False, target_noise=0.4)
    agent = Agent(3, low, high, settings, rng)
    agent.target_actor.initialise(rng), agent.target_critics.initialise(rng)
    seen, following, rewards, noise = (rng.normal(size=(32, n)) for n in (3, 3, 1, 2))
    columns = seen, rng.uniform(low - 1, high, (32, 2)), rewards[:, 0], following, rewards[:, 0] > 1
    batch, noise = Batch(*(c.astype(np.float32) for c in columns)), noise.astype(np.float32)
    s, a, r, s2, dead = map(torch.tensor, batch)
    centre, radius = torch.tensor([1, 0.5]), torch.tensor([2, 0.5])
    (actor, of_actor), (critics, of_critics) = in_torch(agent.actor), in_torch(agent.critics)

    a2 = in_torch(agent.target_actor)[0](s2)[0].tanh() + (0.4 * torch.tensor(noise)).clip(-0.5, 0.5)
    next_q = in_torch(agent.target_critics)[0](torch.cat([s2, a2.clip(-1, 1)], 1))[..., 0]
    y = r + 0.99 * (1 - dead) * torch.minimum(*next_q)
    q = critics(torch.cat([s, ((a - centre) / radius).clip(-1, 1)], 1))[..., 0]
    set_critic_gradient(agent, batch, noise)
    expected = of_critics((q - y).square().mean(1).sum() / 2)
    assert agent.critics.gradient == pytest.approx(expected, abs=1e-5)

    def own(observations, mean, log_std):
        return (mean - observations[:, :2]).square().mean()

    chosen = actor(s)[0].tanh()
    loss = -critics(torch.cat([s, chosen], 1))[0].mean() + own(s, centre + radius * chosen, None)
    set_actor_gradient(agent, batch.observations, own)
    assert agent.actor.gradient == pytest.approx(of_actor(loss), abs=1e-5)


STUDY = """
seeds: [1000]
transfer:
  learner: td3
  source_steps: 20k
  target_steps: 1000
  td3: {hidden: [64, 64], critic_hidden: [64, 64], warmup_steps: 1000}
  evaluation: {points: 1, episodes: 3}
  tasks:
    pole: {robot: InvertedPendulum-v5, kwargs: {max_episode_steps: 100}, shift: {}}
  methods: [warm-start]
"""


def test_it_learns_to_balance_a_pole_and_starts_again_from_those_weights(write, command):
    done = command("train", write(STUDY), "--task", "pole", "--method", "warm-start")
    assert pd.read_csv(f"{done.out.strip()}/curve.csv")["return"].min() > 90
