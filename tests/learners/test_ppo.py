"""PPO's arithmetic against torch's own, and its loop on a task with a known answer."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from carryover.errors import RunError
from carryover.kernels.ppo import advantages
from carryover.learners.adam import Adam, FlatWeights
from carryover.learners.policy import Policy
from carryover.learners.ppo.agent import Agent
from carryover.learners.ppo.learner import Samples, set_gradients
from carryover.learners.ppo.settings import PPO
from carryover.learners.statistics import EpisodeTotals, Moments
from carryover.shifts.settings import Robot
from carryover.transfer.evaluation import Evaluator


def extra(observations, mean, log_std):
    return (mean * observations[:, :3]).square().mean() + log_std.sin().sum()


@pytest.mark.parametrize("extra_loss", [None, extra], ids=["plain", "with a method's loss"])
@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_is_that_of_the_papers_loss(seed, extra_loss):
    rng, ppo = np.random.default_rng(seed), PPO(hidden=[8, 7], entropy_bonus=0.02)
    agent = Agent(5, -np.ones(3), np.ones(3), ppo, rng, privileged=2)
    parts = agent.actor, agent.critic, agent.noise
    for part in parts:
        part.flat[:] = rng.normal(0, 0.4, part.flat.shape)
    leaves = [[torch.tensor(array, requires_grad=True) for array in p.arrays] for p in parts]
    critic_inputs, actions, *vectors = (
        torch.tensor(rng.normal(size=shape)).float() for shape in [(60, 7), (60, 3), 60, 60, 60]
    )
    inputs, rows = critic_inputs[:, :5].contiguous(), rng.permutation(60)[:50]

    def output(values, arrays):
        for depth in range(0, len(arrays), 2):
            values = (values.tanh() if depth else values) @ arrays[depth][0] + arrays[depth + 1][0]
        return values

    mean, value = output(inputs, leaves[0]), output(critic_inputs, leaves[1])[:, 0]
    normal = torch.distributions.Normal(mean, leaves[2][0].exp())
    log_probs = normal.log_prob(actions).sum(1)
    old = log_probs.detach() + 0.3 * vectors[0]
    batch = Samples(inputs, inputs, critic_inputs, actions, old, *vectors[1:])
    ratio = (log_probs - old).exp()
    surrogate = torch.min(ratio * batch.advantages, ratio.clamp(0.8, 1.2) * batch.advantages)
    terms = -surrogate + (value - batch.returns).square() / 2 - 0.02 * normal.entropy().sum(1)
    own = extra(inputs[rows], mean[rows], leaves[2][0]) if extra_loss else 0
    (terms[rows].mean() + own).backward()

    log_ratios, _ = set_gradients(agent, Samples(*(c.numpy() for c in batch)), rows, extra_loss)
    np.testing.assert_allclose(log_ratios, -0.3 * vectors[0][rows], atol=1e-5)
    for part, theirs in zip(parts, leaves, strict=True):
        for gradient, leaf in zip(part.gradients, theirs, strict=True):
            np.testing.assert_allclose(gradient, leaf.grad, atol=1e-5)


def test_sampled_actions_have_the_log_densities_that_come_with_them():
    rng = np.random.default_rng(0)
    agent, seen = Agent(5, -np.ones(3), np.ones(3), PPO(), rng), rng.normal(size=(4, 500, 5))
    agent.actor.flat[:], agent.log_std[:] = rng.normal(0, 0.3, len(agent.actor.flat)), [-1, 0, 1]
    actions, log_probs = agent.sample(seen, rng)
    mean, std = agent.policy().unclipped(seen), np.exp(agent.log_std)
    np.testing.assert_allclose(log_probs, norm.logpdf(actions, mean, std).sum(-1), atol=1e-4)
    np.testing.assert_allclose((actions - mean).std(axis=(0, 1)), std, rtol=0.06)


def test_adam_is_torchs_and_refuses_nan():
    parts, generator = [FlatWeights([(9,)]), FlatWeights([(7,)])], torch.Generator().manual_seed(0)
    ours, parameter = Adam(*parts), torch.zeros(16, requires_grad=True)
    theirs = torch.optim.Adam([parameter], lr=0.01, eps=1e-5)
    for scale in [1, 1e-5, 0.1, 30, 1e-3]:
        parameter.grad = scale * torch.randn(16, generator=generator)
        parts[0].gradient[:], parts[1].gradient[:] = parameter.grad.split([9, 7])
        torch.nn.utils.clip_grad_norm_(parameter, 1.0)
        theirs.step()
        ours.step(0.01, 1.0)
    np.testing.assert_allclose([*parts[0].flat, *parts[1].flat], parameter.detach(), atol=1e-7)
    parts[1].gradient[-1] = torch.nan
    with pytest.raises(RunError, match="NaN"):
        ours.step(0.01, 1.0)


def test_episode_totals_run_on_across_rollouts():
    totals, ended = EpisodeTotals(2, "return"), np.array([[False, False], [True, False]])
    assert totals.add(ended, np.array([[1, 10], [2, 20]])) == {"return": 3}
    assert totals.add(ended[:1], np.array([[4, 40]])) == {}
    assert totals.add(np.array([[True, True]]), np.array([[8, 80]])) == {"return": (12 + 150) / 2}


def test_advantages_bootstrap_at_a_time_limit_and_stop_at_resets():
    # The three robots: go on, fall at the first step, are cut off at the first step.
    ended = np.array([[False, True, True], [False] * 3])
    terminated = ended & [True, True, False]
    ones = np.ones((2, 3), np.float32)
    found = advantages(np.ones((2, 3)), 2 * ones, 10 * ones, terminated, ended, 0.5, 0.5)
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
    np.testing.assert_equal(rare.method.policy().to_arrays(), often.method.policy().to_arrays())
    assert often.curve.steps == list(range(0, 513, 64))
    assert rare.curve.returns == often.curve.returns[::8]


def test_a_point_scores_the_policy_that_its_steps_could_buy(experiment, trained):
    constant = {"anneal": False}
    long, short = trained(steps=512, points=8, ppo=constant), trained(steps=256, ppo=constant)
    returns = dict(zip(long.curve.steps, long.curve.returns, strict=True))
    first, second = experiment().method.policy(), short.method.policy()
    evaluator = Evaluator(Robot(name="Hopper-v5"), 3, 1)
    for policy, inside, outside in ((first, (0, 64), 128), (second, (256, 320), 384)):
        scores = {point: evaluator.score(policy, point).returns[0] for point in returns}
        assert [returns[point] for point in inside] == [scores[point] for point in inside]
        assert returns[outside] != scores[outside]


def test_each_point_has_its_own_start_states_which_the_methods_share(trained):
    still, tuned = (trained(kind, points=4).curve.returns for kind in ("zero-shot", "warm-start"))
    assert len(set(still)) == 5
    assert still[0] == tuned[0]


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
