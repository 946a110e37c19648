"""PPO's arithmetic against torch's own, and its loop on a task with a known answer."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from carryover.errors import RunError
from carryover.learners.adam import Adam
from carryover.learners.policy import Policy
from carryover.learners.ppo.gradient import set_gradient
from carryover.learners.ppo.loss import Samples, advantages, ppo_loss
from carryover.learners.ppo.network import TwinNetwork
from carryover.learners.ppo.settings import PPO
from carryover.learners.statistics import Moments


def extra(observations, mean, log_std):
    return (mean * observations[:, :3]).square().mean() + log_std.sin().sum()


@pytest.mark.parametrize("extra_loss", [None, extra], ids=["by hand", "by autograd"])
@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_is_that_of_the_loss_and_the_loss_is_the_papers(seed, extra_loss):
    rng, network = np.random.default_rng(seed), TwinNetwork([5, 8, 7, 3], extra=3)
    network.flat[:], ppo = rng.normal(0, 0.4, network.flat.shape), PPO(entropy_bonus=0.02)
    leaves = [
        [
            [torch.tensor(array, requires_grad=True) for array in layer]
            for layer in network.layers(t)
        ]
        for t in (0, 1)
    ]
    log_std = torch.tensor(network.extra, requires_grad=True)
    inputs, actions, *vectors = (
        torch.tensor(rng.normal(size=shape)).float() for shape in [(50, 5), (50, 3), 50, 50, 50]
    )

    def output(layers):
        hidden = inputs
        for layer in layers[:-1]:
            hidden = torch.nn.functional.linear(hidden, *layer).tanh()
        return torch.nn.functional.linear(hidden, *layers[-1])

    mean, value = output(leaves[0]), output(leaves[1])[:, 0]
    normal = torch.distributions.Normal(mean, log_std.exp())
    log_probs = normal.log_prob(actions).sum(1)
    batch = Samples(inputs, inputs, actions, log_probs.detach() + 0.3 * vectors[0], *vectors[1:])
    ratio = (log_probs - batch.log_probs).exp()
    surrogate = torch.min(ratio * batch.advantages, ratio.clamp(0.8, 1.2) * batch.advantages)
    papers = -surrogate.mean() + (value - batch.returns).square().mean() / 2
    loss = ppo_loss(mean, log_std, value, batch, ppo)
    torch.testing.assert_close(loss, papers - 0.02 * normal.entropy().sum(1).mean())
    (loss + (extra(inputs, mean, log_std) if extra_loss else 0)).backward()

    set_gradient(network, Samples(*(column.numpy() for column in batch)), ppo, extra_loss)
    network.flat[:] = network.gradient
    np.testing.assert_allclose(network.extra, log_std.grad, atol=1e-5)
    for twin in (0, 1):
        for ours, theirs in zip(network.layers(twin), leaves[twin], strict=True):
            for gradient, leaf in zip(ours, theirs, strict=True):
                np.testing.assert_allclose(gradient, leaf.grad, atol=1e-5)


def test_adam_is_torchs_and_refuses_nan():
    network, generator = TwinNetwork([3, 2]), torch.Generator().manual_seed(0)
    ours, parameter = Adam(network), torch.zeros(16, requires_grad=True)
    theirs = torch.optim.Adam([parameter], lr=0.01, eps=1e-5)
    for scale in [1, 1e-5, 0.1, 30, 1e-3]:
        parameter.grad = scale * torch.randn(16, generator=generator)
        network.gradient[:] = parameter.grad
        torch.nn.utils.clip_grad_norm_(parameter, 1.0)
        theirs.step()
        ours.step(0.01, 1.0)
    np.testing.assert_allclose(network.flat, parameter.detach(), atol=1e-7)
    network.gradient[0] = torch.nan
    with pytest.raises(RunError, match="NaN"):
        ours.step(0.01, 1.0)


def test_advantages_bootstrap_at_a_time_limit_and_stop_at_resets():
    # The three robots: go on, fall at the first step, are cut off at the first step.
    ended = np.array([[False, True, True], [False] * 3])
    terminated = ended & [True, True, False]
    ones = np.ones((2, 3))
    found = advantages(ones, 2 * ones, 10 * ones, terminated, ended, PPO(gamma=0.5, gae_lambda=0.5))
    assert found.tolist() == [[4 + 0.25 * 4, -1, 4], [4, 4, 4]]


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.integers(1, 20), min_size=1, max_size=5))
def test_moments_do_not_depend_on_how_rows_arrive(sizes):
    rows, moments = np.random.default_rng(0).normal(5, 3, (sum(sizes), 2)), Moments(2)
    for part in np.split(rows, np.cumsum(sizes)):
        moments.add(part)
    np.testing.assert_allclose([moments.mean, moments.variance], [rows.mean(0), rows.var(0)])


def test_ppo_finds_the_best_action_of_a_toy_reward(experiment):
    run = experiment(steps=6000, ppo={"gamma": 0, "epochs": 6, "learning_rate": 3e-3})
    best = np.array([0.5, -0.3, 0])
    run.method.reward = lambda rollout: -((rollout.steps.actions - best) ** 2).sum(axis=-1)
    run.run()
    seen = run.method.learner.robots.observations
    np.testing.assert_allclose(run.method.policy()(seen).mean(axis=0), best, atol=0.12)
    assert run.rows[-1]["entropy"] < run.rows[0]["entropy"]


def test_a_nan_reward_fails_the_run(experiment):
    run = experiment()
    run.method.reward = lambda rollout: rollout.steps.rewards * np.nan
    with pytest.raises(RunError, match="NaN"):
        run.run()


def test_evaluating_more_often_changes_nothing(trained):
    rare, often = trained("atl", points=1), trained("atl", points=8)
    np.testing.assert_array_equal(rare.method.agent.network.flat, often.method.agent.network.flat)
    assert often.curve.steps == list(range(0, 513, 64))
    assert rare.curve.returns == often.curve.returns[::8]


def test_a_point_scores_the_policy_that_its_steps_could_buy(trained):
    constant = {"anneal": False}
    long, short = trained(steps=512, points=8, ppo=constant), trained(steps=256, ppo=constant)
    returns = dict(zip(long.curve.steps, long.curve.returns, strict=True))
    assert returns[0] == returns[64] != returns[128]
    assert returns[256] == returns[320] == short.curve.returns[-1]


def test_diverged_simulations_are_counted(trained):
    run = trained(shift={"gear": "x1e12"}, steps=128)
    assert run.result()["diverged"] >= 128
    assert abs(run.method.agent.observations.mean).max() < 2


def test_a_policy_survives_as_arrays():
    layers = [(np.array([[1.0, -1.0], [0, 2]]), np.zeros(2)), (np.array([[1.0, 1]]), np.ones(1))]
    bounds = np.array([-4.0]), np.array([8.0])
    base = Policy(
        [layers[0], (layers[1][0], np.array([-2.0]))], *bounds, activation="relu", squash=True
    )
    policy = Policy(layers, *bounds, mean=np.array([1, 0.0]), std=np.array([1, 2.0]), base=base)
    expected = np.tanh(0.5) + np.tanh(-1) + 1 + (-4 + 6 * (np.tanh(2 + 0 - 2) + 1))
    found = Policy.from_arrays(policy.to_arrays())(np.array([1.0, -1.0]))
    assert found == pytest.approx([expected])
