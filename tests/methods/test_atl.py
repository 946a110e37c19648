"""Adapt-to-Learn: on a linear system whose answer is known, and on robots."""

import numpy as np
import pytest

from carryover.methods import atl

STATES, ACTIONS, STEPS = 5, 3, 2048


class LinearSystem:
    """s' = sA + aB in the source, and the target's motors have other gains. Policies are linear."""

    def __init__(self, seed, gains):
        self.rng = rng = np.random.default_rng(seed)
        self.motors = np.linalg.qr(rng.normal(size=(STATES, STATES)))[0][:ACTIONS]
        self.gains, self.teacher = np.array(gains), rng.normal(0, 0.2, (STATES, ACTIONS))
        self.weights = rng.normal(0, 0.2, (STATES, ACTIONS))

    def rollout(self):
        """States, the noise, the actions sent, and Δ. The term sA cancels in Δ."""
        states = self.rng.normal(size=(STEPS, STATES))
        noise = self.rng.normal(0, 0.3, (STEPS, ACTIONS))
        actions = states @ self.weights + noise
        return states, noise, actions, (actions * self.gains - states @ self.teacher) @ self.motors

    def intrinsic(self, states, noise, actions, deviation):
        response = atl.action_response(noise, actions, deviation)
        errors = self.rng.normal(size=deviation.shape)
        return (noise * atl.matching_step(response, deviation - noise @ response, errors)).sum(1)


def cosine(one, other):
    return (one * other).sum() / np.linalg.norm(one) / np.linalg.norm(other)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("gains", [(1, 1, 1), (1, -1, 1), (0.7, 0.7, -0.7)])
def test_the_intrinsic_gradient_points_along_the_true_one(seed, gains):
    system = LinearSystem(seed, gains)
    states, noise, *rest = system.rollout()
    estimate = states.T @ (noise * system.intrinsic(states, noise, *rest)[:, None])
    # The gradient of −E‖Δ‖²/2 by the weights, for states with unit covariance.
    exact = -(system.weights * system.gains - system.teacher) * system.gains
    assert cosine(estimate, exact) > 0.97
    if min(gains) < 0:
        assert cosine(system.teacher - system.weights, exact) < 0.97


def test_the_response_is_found_although_the_state_moves_both_action_and_deviation():
    system = LinearSystem(0, (1, -1, 0.5))
    system.weights = 3 * system.teacher
    _, noise, actions, deviation = system.rollout()
    exact = system.gains[:, None] * system.motors
    np.testing.assert_allclose(atl.action_response(noise, actions, deviation), exact, atol=0.08)
    assert abs(np.linalg.lstsq(actions, deviation)[0] - exact).max() > 0.15


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("sign", "lowest", "highest"), [(1, 0.5, 0.5), (-1, 0, 0.01)])
def test_beta_rises_under_a_teacher_that_helps_and_falls_under_one_that_misleads(
    seed, sign, lowest, highest
):
    """The task pays for landing where the teacher would, or for the opposite motion."""
    system, beta = LinearSystem(seed, (1, -1, 1)), atl.MixingWeight(0.1, 0.5)
    system.weights *= 0
    for _ in range(4):
        states, noise, actions, deviation = system.rollout()
        rewards = -np.square(actions * system.gains - sign * states @ system.teacher).sum(1)
        intrinsic = system.intrinsic(states, noise, actions, deviation)
        beta.update(atl.agreement(intrinsic, rewards + system.rng.normal(0, 2, STEPS)))
    assert lowest <= beta.value <= highest


def test_unrelated_advantages_agree_as_standard_normal_noise_does():
    rng = np.random.default_rng(0)
    found = [atl.agreement(*rng.exponential(size=(2, 500))) for _ in range(1000)]
    assert (np.mean(found), np.std(found)) == pytest.approx((0, 1), abs=0.1)


@pytest.mark.parametrize(
    ("first", "rate", "after"), [(0, 1, 0), (1, 1, 1), (0.3, 0, 0.3), (0.3, 1, 0.5), (0.8, 1, 0.8)]
)
def test_beta_keeps_its_limits(first, rate, after):
    beta = atl.MixingWeight(first, rate)
    beta.update(100)
    assert beta.value == after


def weights(run):
    agent = run.method.agent
    return np.concatenate([agent.actor.flat, agent.critic.flat, agent.log_std])


@pytest.mark.parametrize(("start", "baseline"), [("random", "scratch"), ("source", "warm-start")])
def test_with_beta_at_zero_it_has_its_baselines_weights(trained, start, baseline):
    run = trained("atl", beta=0, start=start)
    np.testing.assert_array_equal(weights(run), weights(trained(baseline)))
    assert not np.array_equal(weights(run), weights(trained("atl", start=start)))


def test_beta_costs_no_target_step(trained):
    rows = trained("atl").rows
    assert [row["steps"] for row in rows] == [row["simulator_steps"] for row in rows]
    assert [row["steps"] for row in rows] == [128, 256, 384, 512]
    assert len({row["beta"] for row in rows}) > 1


@pytest.mark.parametrize(("shift", "is_zero"), [({}, True), ({"gravity": -15}, False)])
def test_the_deviation_is_zero_for_the_source_policy_at_home(
    experiment, source_policy, shift, is_zero
):
    method = experiment("atl", shift=shift).method
    method.act = lambda robots, actions: (source_policy(robots.observations), True)
    steps = method.learner.collect(method, 100).steps
    # The policy rounds differently on batches of different sizes.
    assert (abs(method.deviation(steps, source_policy(steps.observations))).max() < 1e-4) == is_zero


def test_on_a_robot_it_learns_to_reverse_the_action_of_a_reversed_motor(
    experiment, trained, source_policy
):
    ppo = {"epochs": 6, "learning_rate": 3e-3, "rollout_steps": 64}
    run = trained("atl", shift={"gear": {"leg_joint": "x-1"}}, beta=1, steps=4096, ppo=ppo)
    other = experiment().method
    seen = other.learner.collect(other, 32).steps.observations
    ours, theirs = (
        policy(seen).reshape(-1, 3).T for policy in (run.method.policy(), source_policy)
    )
    thigh, leg, foot = map(cosine, ours, theirs)
    assert min(thigh, -leg, foot) > 0.5


@pytest.mark.parametrize("shift", [{"gear": 0}, {"gear": "x1e12"}])
def test_dead_motors_and_a_diverging_robot_leave_the_weights_finite(trained, shift):
    assert np.isfinite(weights(trained("atl", shift=shift))).all()
