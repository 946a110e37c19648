from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from carryover.matrixrl import agent, estimators, gram
from carryover.matrixrl.agent import Trial, episodes, fixed_bias, radius, ridge_estimate, score
from carryover.matrixrl.families import build_family
from carryover.matrixrl.family_settings import LowRank, RandomMDP, RiverSwim
from carryover.matrixrl.features import Dense
from carryover.matrixrl.learner import ESTIMATORS, train_bias
from carryover.matrixrl.mdp import MdpTask, optimal_values, optimistic_values, policy_values
from carryover.matrixrl.settings import METHOD_KINDS

quick = settings(max_examples=10, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 10_000)
both_features = pytest.mark.parametrize("kind", ["one-hot", "general"])


def small(kind, layout=0, **protocol):
    shared = {"states": 3, "actions": 2, "layout": layout, "horizon": 3, "episodes": 20} | protocol
    return build_family(RandomMDP(**shared) if kind == "one-hot" else LowRank(d=2, **shared))


def matrices(features):
    if isinstance(features, Dense):
        return features.phi, features.psi
    return np.eye(features.states * features.actions), np.eye(features.states)


@both_features
@quick
@given(seed=seeds, penalty=st.floats(1e-3, 1e3))
def test_the_estimate_is_the_least_squares_solution(kind, seed, penalty):
    features, rng = small(kind, seed).world.features, np.random.default_rng(seed)
    phi, psi = matrices(features)
    pairs, states = rng.integers(6, size=(15, 1)), rng.integers(3, size=(15, 1))
    bias = rng.normal(size=(phi.shape[1], psi.shape[1]))
    targets = psi[states[:, 0]] @ np.linalg.inv(psi.T @ psi)
    design = np.vstack([phi[pairs[:, 0]], penalty**0.5 * np.eye(len(bias))])
    direct = np.linalg.lstsq(design, np.vstack([targets, penalty**0.5 * bias]))[0]

    seen = features.experience(pairs, states)
    inverse = gram.inverse(seen.gram + penalty * features.identity)
    np.testing.assert_allclose(ridge_estimate(seen, inverse, bias)[0], direct, atol=1e-9)
    assert seen.squares[0] == pytest.approx(np.square(targets).sum())


@both_features
def test_the_bonus_is_the_maximum_over_the_confidence_set(kind):
    family, rng, beta = small(kind, horizon=2), np.random.default_rng(1), 0.7
    world, core = family.world, family.cores.mean
    phi, psi = matrices(world.features)
    pairs = rng.integers(6, size=(9, 1))
    full = np.eye(len(core)) + phi[pairs[:, 0]].T @ phi[pairs[:, 0]]
    seen = world.features.experience(pairs, pairs % 3)
    bonus = beta * world.features.widths(gram.inverse(seen.gram + world.features.identity))
    q = optimistic_values(world, world.rewards.reshape(-1, 1), core[None], bonus)[0].ravel()

    def room(flat):
        change = flat.reshape(core.shape)
        return beta**2 - np.trace(change.T @ full @ change)

    for pair, reward in enumerate(world.rewards.ravel()):
        slope = np.outer(phi[pair], psi.T @ world.rewards.max(0)).ravel()
        best = minimize(
            lambda change, slope=slope: -slope @ (core.ravel() + change),
            np.zeros(core.size),
            constraints={"type": "ineq", "fun": room},
            tol=1e-10,
        )
        assert q[pair] == pytest.approx(reward - best.fun, abs=1e-5)


@both_features
@pytest.mark.parametrize("layout", range(3))
def test_values_equal_a_sum_over_all_paths_of_all_policies(kind, layout):
    family = small(kind, layout)
    world, core = replace(family.world, start=np.array([0.5, 0.3, 0.2])), family.cores.mean
    phi, psi = matrices(world.features)
    table, rewards = phi @ core @ psi.T, world.rewards.ravel()
    policies = np.reshape(list(product(range(2), repeat=9)), (-1, 3, 3)) * 3 + np.arange(3)
    returns = np.zeros(len(policies))
    for path in product(range(3), repeat=3):
        pairs = policies[:, range(3), path]
        chance = world.start[path[0]] * table[pairs[:, 0], path[1]] * table[pairs[:, 1], path[2]]
        returns += chance * rewards[pairs].sum(1)

    np.testing.assert_allclose(policy_values(world, core[None], policies[..., None])[0], returns)
    assert optimal_values(world, core[None])[0] == pytest.approx(returns.max())


def test_values_are_clipped_to_the_horizon_and_to_zero():
    world = build_family(RiverSwim(states=2, horizon=3)).world
    cores = np.array([np.full((4, 2), 100.0), np.full((4, 2), -100.0)])
    q = optimistic_values(world, np.ones((4, 1)), cores, np.zeros((4, 2)))
    np.testing.assert_array_equal(q[0, 0, 0], [1 + 100 * 2 * 3, 1])


@both_features
def test_steps_follow_each_tasks_own_probabilities(kind):
    family, rng, steps = small(kind), np.random.default_rng(0), 4000
    cores = np.array([task.core for task in family.tasks(2, 0)])
    phi, psi = matrices(family.world.features)
    policy = np.broadcast_to(np.array([0, 4, 2])[:, None], (steps, 3, 2))
    walk = family.world.features.simulator(cores)
    paths = walk(policy, np.zeros(2, int), rng.random((steps, 2)))
    for core, path in zip(cores, paths.T, strict=True):
        counts = np.zeros((3, 3))
        np.add.at(counts, (path[:-1], path[1:]), 1)
        expected = (phi @ core @ psi.T)[[0, 4, 2]] * counts.sum(1, keepdims=True)
        assert (np.abs(counts - expected) <= 4 * np.sqrt(expected)).all()


def test_episodes_begin_as_the_start_distribution_says():
    family = small("one-hot", horizon=1, episodes=400)
    world = replace(family.world, start=np.array([0.0, 0.25, 0.75]))
    trial = Trial(family.tasks(1, 0)[0], estimators.no_bias(world, [], None), 0.0)
    visits = agent.learn(world, [trial], fixed_bias)[0].gram.reshape(2, 3).sum(0)
    assert visits[0] == 0 and visits[1] == pytest.approx(100, abs=30) and visits.sum() == 400


@both_features
def test_the_true_core_with_a_huge_penalty_has_no_regret(kind):
    family = small(kind, states=8, horizon=10)

    def regret(penalty):
        trials = [
            Trial(task, estimators.oracle(family.world, task.core, task.core, 0.0, penalty), 1.0)
            for task in family.tasks(5, 0)
        ]
        return sum(result.regret.sum() for result in score(family.world, trials))

    assert regret(None) == 0
    assert regret(1.0) > 1


def test_the_radius_is_equation_one():
    world = build_family(RiverSwim(states=2, episodes=10, horizon=5)).world
    by_hand = np.sqrt(2 * 2 * np.log(50) + 2 * 4 * np.log(1 + 20 / (9 * 4))) + 3 * 0.5
    assert radius(world, 20, 9.0, 0.5) == pytest.approx(by_hand)


@both_features
@pytest.mark.parametrize("penalty", [0.01, 1.0, 100.0])
def test_the_confidence_set_holds_the_true_core_as_often_as_promised(kind, penalty):
    family = small(kind)
    world, mean = family.world, family.cores.mean
    tasks = family.tasks(200, 0)
    trials = [Trial(t, estimators.oracle(world, mean, t.core, 1.0, penalty), 1.0) for t in tasks]
    assert np.mean([result.covered for result in score(world, trials)]) >= 1 - 1 / world.steps


def test_a_radius_that_trusts_a_wrong_bias_misses_the_true_core():
    family = small("one-hot")
    prior = estimators.no_bias(family.world, [], 1e4)._replace(distance=0.0)
    assert not score(family.world, [Trial(family.tasks(1, 0)[0], prior, 1.0)])[0].covered


@both_features
@pytest.mark.parametrize("method", ["no-bias", "low-bias", "high-bias", "empirical-bayes"])
def test_a_batch_equals_one_task_at_a_time(kind, method, monkeypatch):
    family = small(kind, states=5, horizon=6)
    priors = train_bias(family.world, METHOD_KINDS[method](), family.tasks(3, 1)).priors.values()
    trials = list(map(Trial, family.tasks(4, 2), priors, [0.1, 0.03, 0.01, 0.003]))
    together = score(family.world, trials, ESTIMATORS[method][1])
    monkeypatch.setattr(agent, "BATCH_NUMBERS", 1)
    monkeypatch.setattr(agent, "EVALUATED_NUMBERS", 1)
    alone = score(family.world, trials, ESTIMATORS[method][1])
    np.testing.assert_allclose([s.regret for s in together], [s.regret for s in alone], atol=1e-12)
    assert sum(result.regret.sum() for result in together) > 0


def test_one_hot_features_equal_their_matrices():
    family = small("one-hot", states=4, horizon=6)
    dense = replace(family.world, features=Dense(*matrices(family.world.features)))
    assert dense.features.regularity == pytest.approx(family.world.features.regularity)
    regrets = []
    for world in (family.world, dense):
        prior = train_bias(world, METHOD_KINDS["empirical-bayes"](), family.tasks(3, 1)).priors[3]
        trials = [Trial(task, prior, 0.02) for task in family.tasks(3, 2)]
        regrets.append([result.regret for result in score(world, trials)])
    np.testing.assert_allclose(*regrets, atol=1e-9)


def test_ties_favour_no_action():
    family = small("one-hot", episodes=1)
    world = replace(family.world, rewards=np.zeros((2, 3)))
    prior = estimators.no_bias(world, [], None)
    trials = [Trial(MdpTask(family.cores.mean, (seed,)), prior, 1.0) for seed in range(200)]
    actions = next(episodes(world, trials, fixed_bias)).policy // 3
    assert actions.mean() == pytest.approx(0.5, abs=0.1)


def test_regret_without_a_bias_is_sublinear_on_riverswim():
    family = build_family(RiverSwim())
    prior, scale = estimators.no_bias(family.world, [], None), METHOD_KINDS["no-bias"]().bonus_scale
    scores = score(family.world, [Trial(task, prior, scale) for task in family.tasks(10, 2000)])
    regret = np.mean([result.regret for result in scores], 0)
    assert regret[150:].sum() < 0.1 * regret[:150].sum()
