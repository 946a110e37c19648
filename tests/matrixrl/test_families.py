import tracemalloc

import gymnasium
import numpy as np
import pytest
from scipy.stats import binom

from carryover.errors import InputError
from carryover.matrixrl.agent import Trial, score
from carryover.matrixrl.estimators import no_bias
from carryover.matrixrl.families import build_family, describe, dirichlet_rows
from carryover.matrixrl.family_settings import (
    Bridges,
    FrozenLake,
    Lock,
    LowRank,
    Misaligned,
    RandomMDP,
    RiverSwim,
)
from carryover.matrixrl.features import Dense
from carryover.matrixrl.mdp import greedy, optimal_values, optimistic_values

SPECS = [
    RiverSwim(concentration=5),
    RandomMDP(),
    LowRank(),
    Misaligned(misalignment=0.5),
    Lock(),
    Bridges(),
    FrozenLake(),
]


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.kind)
def test_draws_are_mdps_with_the_stated_mean_and_spread(spec):
    family, rng = build_family(spec), np.random.default_rng(1)
    features, cores = family.world.features, np.array([family.cores.draw(rng) for _ in range(1500)])
    tables = features.phi @ cores[:20] @ features.psi.T if isinstance(features, Dense) else cores
    assert tables.min() >= 0
    np.testing.assert_allclose(tables.sum(-1), 1)
    np.testing.assert_allclose(cores.mean(0), family.cores.mean, atol=0.04)

    found = describe(spec)
    distances = np.linalg.norm(cores - family.cores.mean, axis=(1, 2))
    norms = np.linalg.norm(cores, axis=(1, 2))
    assert found["variance"] == pytest.approx(np.mean(distances**2), rel=0.06)
    assert found["mean_absolute_deviation"] == pytest.approx(distances.mean(), rel=0.06)
    assert found["variance_around_zero"] == pytest.approx(np.mean(norms**2), rel=0.02)
    assert norms.max() <= features.regularity.core_norm
    assert tuple(found[name] for name in ("states", "actions", "d", "d_next")) == spec.size[:4]


def test_general_features_meet_the_regularity_assumptions():
    features = build_family(LowRank()).world.features
    constants, kernel = features.regularity, features.psi.T @ features.psi
    assert kernel.min() > 0
    rows = np.linalg.norm(features.psi @ np.linalg.inv(kernel), axis=1)
    assert constants.c_psi_prime == pytest.approx(rows.max())
    values = np.vstack([np.ones(50), np.random.default_rng(0).uniform(-1, 1, (100, 50))])
    assert np.linalg.norm(values @ features.psi, axis=1).max() <= constants.c_psi


def test_the_widest_rows_are_still_distributions():
    rows = dirichlet_rows(np.full((20_000, 3), 1 / 3), 0.01).draw(np.random.default_rng(0))
    np.testing.assert_allclose(rows.sum(1), 1)


def test_frozen_lake_steps_as_gymnasiums_does():
    cores = build_family(FrozenLake(min_slip=2 / 3, max_slip=2 / 3)).cores
    lake, counts = gymnasium.make("FrozenLake-v1").unwrapped, np.zeros(16)
    lake.reset(seed=0)
    for _ in range(1000):
        lake.s = 6
        counts[lake.step(2)[0]] += 1
    np.testing.assert_allclose(counts / 1000, cores.mean[2 * 16 + 6], atol=0.05)
    assert cores.variance == 0


@pytest.mark.parametrize(
    ("spec", "fewest", "most"),
    [
        (Misaligned(misalignment=0), 1, 1),
        (Misaligned(), 12, 20),
        (Lock(changing=0), 1, 1),
        (Lock(), 9, 16),
        (Bridges(), 3, 3),
    ],
)
def test_tasks_have_different_best_policies(spec, fewest, most):
    family = build_family(spec)
    cores, rewards = np.array([t.core for t in family.tasks(20, 0)]), family.world.rewards
    q = optimistic_values(family.world, rewards.reshape(-1, 1), cores, np.zeros((rewards.size, 20)))
    assert fewest <= len(np.unique(greedy(q)[0].T, axis=0)) <= most


@pytest.mark.parametrize(("spec", "moves"), [(Lock(), 7), (Bridges(), 5)])
def test_the_best_return_is_that_of_the_one_open_way(spec, moves):
    """The goal is reached by step t if enough of t tries, each good 9 times in 10, succeed."""
    family = build_family(spec)
    cores = np.array([task.core for task in family.tasks(6, 0)])
    expected = binom.sf(moves - 1, np.arange(spec.horizon), 0.9).sum()
    np.testing.assert_allclose(optimal_values(family.world, cores), expected)


def test_a_task_depends_on_its_stream_and_place_alone():
    few, many = (
        build_family(RiverSwim(episodes=5)).tasks(2, 7),
        build_family(RiverSwim()).tasks(9, 7),
    )
    np.testing.assert_array_equal(few[1].core, many[1].core)
    assert not np.array_equal(few[1].core, build_family(RiverSwim()).tasks(2, 8)[1].core)


def test_two_thousand_states_never_fill_a_transition_table():
    tracemalloc.start()
    family = build_family(LowRank(states=2000, actions=4, d=16, episodes=2))
    trial = Trial(family.tasks(1, 0)[0], no_bias(family.world, [], None), 0.01)
    score(family.world, [trial])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 2000 * 2000 / 2


@pytest.mark.parametrize("spec", [RiverSwim(test={"states": 7}), LowRank(test={"layout": 1})])
def test_a_test_family_needs_the_same_features(spec):
    with pytest.raises(InputError, match="other features"):
        describe(spec)
