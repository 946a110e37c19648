import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.stats import multivariate_normal

from carryover.matrixrl import estimators, gram
from carryover.matrixrl.agent import Trial
from carryover.matrixrl.empirical_bayes import empirical_bayes, fit
from carryover.matrixrl.families import build_family
from carryover.matrixrl.family_settings import LowRank, RandomMDP, RiverSwim
from carryover.matrixrl.features import Experience
from carryover.matrixrl.learner import checkpoints, score_method, train_bias, train_biases
from carryover.matrixrl.settings import METHOD_KINDS

WORLD = build_family(LowRank(states=5, actions=2, d=3, episodes=2, horizon=4)).world
RNG = np.random.default_rng(0)
PAIRS, STATES = RNG.integers(10, size=(4, 8, 1)), RNG.integers(5, size=(4, 8, 1))
PHI, TARGETS = WORLD.features.phi[PAIRS[..., 0]], WORLD.features.targets[STATES[..., 0]]
SEEN = [
    Experience(*(total[0] for total in WORLD.features.experience(*steps)))
    for steps in zip(PAIRS, STATES, strict=True)
]
HISTORY = [estimators.finish(WORLD, seen, 0.5) for seen in SEEN[:3]]


def ridge(phi, targets, penalty):
    design = np.vstack([phi.reshape(-1, 3), penalty**0.5 * np.eye(3)])
    return np.linalg.lstsq(design, np.vstack([targets.reshape(-1, 3), np.zeros((3, 3))]))[0]


def test_low_bias_weighs_estimates_by_their_steps():
    earlier = np.array([ridge(PHI[task], TARGETS[task], 0.5) for task in range(3)])
    prior = estimators.low_bias(WORLD, HISTORY, None)
    spread = np.square(earlier - earlier.mean(0)).sum() / 3
    assert (prior.regularisation, prior.distance) == pytest.approx((1 / (8 * spread), spread**0.5))

    half = WORLD.features.experience(PAIRS[3, :4], STATES[3, :4])
    refreshed = estimators.refresh_low_bias(
        prior, half, gram.inverse(half.gram + prior.precision), 4
    )
    current = ridge(PHI[3, :4], TARGETS[3, :4], prior.regularisation)
    np.testing.assert_allclose(refreshed[0], (8 * earlier.sum(0) + 4 * current) / 28)


def test_high_bias_is_one_regression_over_all_steps():
    prior = estimators.high_bias(WORLD, HISTORY, None)
    np.testing.assert_allclose(prior.bias, ridge(PHI[:3], TARGETS[:3], prior.regularisation))
    refreshed = estimators.refresh_high_bias(prior, SEEN[3], np.nan, 8)
    np.testing.assert_allclose(refreshed, ridge(PHI, TARGETS, prior.regularisation))


@pytest.mark.parametrize("estimate", [estimators.low_bias, estimators.high_bias, empirical_bayes])
def test_one_task_gives_no_spread_and_a_users_penalty_wins(estimate):
    assert [estimate(WORLD, HISTORY[:seen], None).regularisation for seen in (0, 1)] == [1, 1]
    assert [estimate(WORLD, HISTORY[:seen], 7.0).regularisation for seen in (0, 1, 3)] == [7] * 3


def test_the_fit_is_the_gaussian_models_posterior_and_likelihood():
    phi, centre = PHI.reshape(-1, 3), WORLD.features.uniform_core
    residuals = TARGETS.reshape(-1, 3) - phi @ centre
    seen, offsets = Experience(*map(np.array, zip(*SEEN, strict=True))), []
    for penalty in (0.1, 3.0, 200.0):
        covariance = np.eye(32) + block_diag(*(PHI @ PHI.mT)) / penalty + phi @ phi.T
        found = fit(WORLD, seen, penalty)
        np.testing.assert_allclose(
            found.bias, centre + phi.T @ np.linalg.solve(covariance, residuals)
        )
        assert found.noise == pytest.approx(
            np.sum(residuals * np.linalg.solve(covariance, residuals)) / 32
        )
        density = multivariate_normal(cov=covariance * found.noise / 3).logpdf(residuals.T).sum()
        offsets.append(found.deviance + 2 / 3 * density)
    assert np.ptp(offsets) < 1e-8


@pytest.mark.parametrize("concentration", [1, 10, 100])
def test_empirical_bayes_recovers_the_concentration(concentration):
    family = build_family(RandomMDP(concentration=concentration, episodes=300, horizon=20))
    rng, history = np.random.default_rng(0), []
    for task in family.tasks(20, 0):
        counts = rng.multinomial(200, task.core).astype(float)
        seen = Experience(counts.sum(1, keepdims=True), counts, counts.sum())
        history.append(estimators.finish(family.world, seen, 1.0))
    found = empirical_bayes(family.world, history, None).regularisation
    assert concentration / 2 < found < 2 * concentration


def test_empirical_bayes_is_unsure_of_what_no_task_saw():
    world = build_family(RiverSwim(states=2, episodes=10, horizon=10)).world
    counts = np.array([[50.0, 50], [0, 0], [0, 0], [0, 0]])
    task = estimators.finish(world, Experience(counts.sum(1, keepdims=True), counts, 100.0), 1.0)
    precision = empirical_bayes(world, [task] * 5, None).precision[:, 0]
    assert precision[0] > 100 and (precision[1:] <= 1).all()


def test_frozen_keeps_its_first_policy_while_empirical_bayes_learns():
    family = build_family(RandomMDP(concentration=1, episodes=60))
    regrets = {}
    for kind in ("frozen", "empirical-bayes"):
        method = METHOD_KINDS[kind](bonus_scale=1e-4)
        prior = train_bias(family.world, method, family.tasks(3, 2000, 1)).priors[3]
        trials = [Trial(task, prior, method.bonus_scale) for task in family.tasks(8, 2000, 2)]
        scores = score_method(family.world, method, trials)
        regrets[kind] = np.mean([result.regret for result in scores], 0)
    assert np.ptp(regrets["frozen"]) == 0 and len(regrets["frozen"]) == 60
    assert regrets["empirical-bayes"][-1] < regrets["frozen"][-1] / 2


@pytest.mark.parametrize("kind", ["low-bias", "high-bias", "empirical-bayes"])
def test_sequences_trained_together_equal_each_alone(kind):
    family, method = build_family(RandomMDP(episodes=8, horizon=5)), METHOD_KINDS[kind]()
    sequences = [family.tasks(3, seed) for seed in range(2)]
    for tasks, together in zip(
        sequences, train_biases(family.world, method, sequences), strict=True
    ):
        alone = train_bias(family.world, method, tasks)
        np.testing.assert_allclose(together.priors[3].bias, alone.priors[3].bias, atol=1e-12)


def test_checkpoints_double_up_to_all_tasks():
    assert [checkpoints(n) for n in (0, 1, 4, 5)] == [[0], [0, 1], [0, 1, 2, 4], [0, 1, 2, 4, 5]]
