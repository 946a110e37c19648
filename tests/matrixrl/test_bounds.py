"""Worked by hand for S = A = 2 and T = 100: d = 4, d′ = 2, C_ψ = √2 and C_φ = C′_ψ = 1."""

from math import log, sqrt

import numpy as np
import pytest

from carryover.matrixrl import bounds
from carryover.matrixrl.estimators import finish
from carryover.matrixrl.families import build_family
from carryover.matrixrl.family_settings import LowRank, RiverSwim
from carryover.matrixrl.features import Experience

WORLD = build_family(RiverSwim(states=2, episodes=10, horizon=10)).world
CORES = np.array([[[1.0, 0]] * 4, [[0, 1.0]] * 4])
MEAN = np.array([[0.6, 0.4]] * 4)
VISITS = np.array([[[70.0], [10], [10], [10]], [[10], [30], [30], [30]]])
HISTORY = [
    finish(WORLD, Experience(visits, visits * core, 100.0), 5.0)
    for visits, core in zip(VISITS, CORES, strict=True)
]
C_PHI_LAMBDA, D = 2 / log(3), 6


def test_the_three_theorems():
    task = (sqrt(8 * log(100 * D)) + sqrt(5) * 3) * 20 * sqrt(2 * C_PHI_LAMBDA * 400 * log(D))
    noise = 20 * sqrt(2) * 4 * sqrt(200 * C_PHI_LAMBDA * log(100 * D) * log(D))
    spread = 20 * sqrt(2) * sqrt(0.3 * 5 * 100 * C_PHI_LAMBDA * 4 * log(D))
    learned = 20 * sqrt(2) * 4 * sqrt(C_PHI_LAMBDA * 200 * log(100 + 1e6 * (0.3 + 0.25) / 4))
    assert bounds.task_regret_bound(WORLD, 5, 3) == pytest.approx(task)
    assert bounds.transfer_regret_bound(WORLD, 5, 0.3) == pytest.approx(noise + spread)
    assert bounds.learned_regret_bound(WORLD, 5, 0.3, 0.5) == pytest.approx(learned)


def test_the_largest_regret_and_the_episodes_that_a_bound_needs():
    # In two steps, the best policy swims right and takes what its state pays. The worst gets 0.
    family = build_family(RiverSwim(states=2, episodes=10, horizon=2))
    (ceiling,) = bounds.largest_regret(family.world, family.cores.mean[None])
    assert ceiling == pytest.approx(10 * (0.6 + 0.4 * 0.005))
    assert bounds.episodes_to_bind(family.world, lambda w: 60 * sqrt(w.episodes), 6) == 2**14
    assert np.isnan(bounds.episodes_to_bind(family.world, lambda w: w.episodes, 6))


def test_the_limits_of_a_huge_penalty():
    assert bounds.task_regret_bound(WORLD, 1e12, 0) < 0.1
    limit = 2 * sqrt(2) * 10 * sqrt(0.3 * 100**2)
    assert bounds.transfer_regret_bound(WORLD, 1e12, 0.3) == pytest.approx(limit, rel=1e-4)


def test_the_two_bounds_on_a_learned_bias():
    sampling = sqrt(8 * 0.01)
    beta = sqrt(4 * log(100) + 8 * log(D)) + sqrt(5) * 2
    low = bounds.low_bias_error_bound(WORLD, HISTORY, CORES, MEAN)
    assert low == pytest.approx(sampling + beta / sqrt(15))
    regression = 4 / 45 + sqrt(2 / 45 * log(100 + 2 * 100**2 / 20))
    high = bounds.high_bias_error_bound(WORLD, HISTORY, CORES, MEAN, 5)
    assert high == pytest.approx(sampling + 2 * 3 * sqrt(2) * 70 / 85 + regression)


def test_tasks_that_visit_alike_share_the_pooled_matrix_equally():
    world = build_family(LowRank(states=5, d=3)).world
    steps = np.arange(15)[:, None]
    seen = Experience(*(total[0] for total in world.features.experience(steps, steps % 5)))
    found = bounds.alignment(world, [finish(world, seen, 1.0)] * 4, 1e-9)
    np.testing.assert_allclose(found.sigma_max, 0.25)
    assert found.nu_min == pytest.approx(4 * np.linalg.svd(world.features.phi)[1][-1] ** 2)
