"""Adapt-to-Learn's printed equations."""

import numpy as np
import pytest

from carryover.methods import atl_printed

PROSE = {"intrinsic": "consistent", "mix": "consistent", "source_action": "deterministic"}


def weights(run):
    agent = run.method.agent
    return np.concatenate([agent.actor.flat, agent.critic.flat, agent.log_std])


@pytest.mark.parametrize("reading", [{"normaliser": n} for n in ("range", "rms", "z-score")])
def test_without_beta_it_is_scratch(trained, reading):
    run = trained("atl-printed", beta=0, beta_rate=0, **reading)
    np.testing.assert_array_equal(weights(run), weights(trained()))
    mixed = trained("atl-printed", beta=0.5, beta_rate=0, **reading)
    assert not np.array_equal(weights(run), weights(mixed))
    assert {row["beta"] for row in mixed.rows} == {0.5}
    assert len(mixed.rows) == 4


@pytest.mark.parametrize(("shift", "is_zero"), [({}, True), ({"gravity": -15}, False)])
def test_its_deviation_is_zero_for_the_source_policy_at_home(
    experiment, source_policy, shift, is_zero
):
    method = experiment("atl-printed", shift=shift, source_action="deterministic").method
    method.act = lambda robots, actions: (source_policy(robots.observations), True)
    steps = method.learner.collect(method, 100).steps
    assert steps.ended.any()
    # The policy rounds differently on batches of different sizes.
    assert (np.sqrt(method.distance(steps)).max() < 1e-5) == is_zero


def test_the_proses_reward_teaches_following_the_source_and_the_printed_one_does_not(trained):
    def deviation(**reading):
        ppo = {"epochs": 6, "learning_rate": 3e-3, "gamma": 0.5}
        rows = trained("atl-printed", beta=1, steps=4096, ppo=ppo, **reading).rows
        return np.mean([row["deviation"] for row in rows[-4:]])

    assert deviation(**PROSE) < 0.8 * deviation()


def test_it_learns_beta_from_episodes_that_count(trained):
    run, prose = (trained("atl-printed", steps=640, gradient=g) for g in ("printed", "consistent"))
    assert run.rows[0]["steps"] > 128
    assert run.rows[0]["simulator_steps"] == run.rows[0]["steps"]
    assert 636 < run.result()["target_steps"] <= 640
    assert run.rows[0]["beta"] != 0.5
    assert prose.rows[0]["beta"] == pytest.approx(1 - run.rows[0]["beta"])


def test_its_equations_on_paper():
    log_k, log_prob = atl_printed.log_kernel(np.array(8.0), sigma=2), np.log(0.5)
    assert atl_printed.intrinsic_reward(log_k, log_prob, "consistent") == pytest.approx(1 / np.e)
    assert atl_printed.intrinsic_reward(log_k, log_prob, "printed") == pytest.approx(
        np.log(0.5 / np.e)
    )
    assert atl_printed.intrinsic_reward(log_k, log_prob, "algorithm-1") == pytest.approx(0.5 / np.e)
    assert (atl_printed.mix(4, 8, 0.25, "consistent"), atl_printed.mix(4, 8, 0.25, "printed")) == (
        5,
        1,
    )
    reward, intrinsic = np.array([[1.0, 0], [1, 0]]), np.array([[3.0, 2], [5, 0]])
    assert atl_printed.beta_gradient(reward, intrinsic, 0.5, "consistent") == (2 + 1) / 2
    assert atl_printed.next_beta(0.5, 40 * np.log(3), 0.1) == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("reading", "expected"), [("range", 3 / 6), ("rms", 4 / 5), ("z-score", 0 / 3)]
)
def test_its_normalisers_on_paper(reading, expected):
    normaliser = atl_printed.RewardScale(reading)
    for value in (1.0, 7.0):
        normaliser.add(np.array([value]))
    assert normaliser(np.array(4.0)) == pytest.approx(expected)


@pytest.mark.parametrize("shift", [{}, {"gravity": -40, "gear": 0}])
def test_its_kernel_is_not_flat_at_the_start_whatever_the_shift(trained, shift):
    run = trained("atl-printed", shift=shift, steps=256, beta_rate=0)
    assert 0.4 < run.rows[0]["intrinsic_mean"] < 0.8
    assert run.method.sigma == trained("atl-printed", shift=shift, steps=128).method.sigma
