"""What `calibrate` gives when its fit fails."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from carryover.methods.calibrate import is_clearly_higher

UNFITTABLE = {"shift": {"action_delay": 20}, "probe_steps": 16, "simulator_steps": 200}


def acting(policy, action):
    """A network of the same shape that always gives one action."""
    *hidden, (weight, bias) = policy.layers
    return replace(policy, layers=[*hidden, (0 * weight, 0 * bias + np.float32(action))])


def test_a_clear_lead_is_one_that_a_t_test_finds():
    samples = np.random.default_rng(0).normal([[1], [0]], size=(50, 2, 4))
    found = [is_clearly_higher(*pair.tolist()) for pair in samples]
    tests = stats.ttest_ind(samples[:, 0], samples[:, 1], axis=1, alternative="greater")
    assert found == (tests.pvalue < 0.05).tolist()
    assert any(found) and not is_clearly_higher([9.0], [0.0, 0.1])


@pytest.mark.parametrize("learner", ["ppo", "sac"])
def test_learning_that_goes_wrong_ends_as_zero_shot_does(trained, learner):
    """The source stands still, which keeps a hopper up for long. This learning rate wrecks it."""
    wild = {learner: {"learning_rate": 0.3}}
    source = acting(trained(steps=128, **wild).method.policy(), 0)
    run = trained("calibrate", policy=source, steps=1200, **UNFITTABLE, **wild)
    zero_shot = trained("zero-shot", policy=source, shift=UNFITTABLE["shift"])
    assert (run.rows[0]["falls_back"], run.rows[-1]["keeps_source"]) == (1, 1)
    assert run.curve.returns[-1] == zero_shot.curve.returns[-1]


def test_an_agent_that_beats_the_source_replaces_it_while_it_is_ahead(experiment, source_policy):
    falls, stands = acting(source_policy, -1), acting(source_policy, 0)
    method = experiment("calibrate", policy=falls, steps=2000, **UNFITTABLE).method
    method._check()
    method.source_returns, _ = method._trial(falls, 300)
    assert method.policy() is falls
    method.agent.load(stands, noise=False, critic=False)
    method._choose_policy(600)
    assert not method.policy()(method.probes.observations).any()
    method.source_returns = [1000.0, 1000.0]
    method._choose_policy(600)
    assert method.policy() is falls


def test_with_no_steps_for_a_whole_episode_the_source_is_kept(trained, source_policy):
    run = trained("calibrate", steps=160, **UNFITTABLE)
    assert (run.method.source_returns, run.method.policy()) == ([], source_policy)


def test_sac_falls_back_with_the_sources_critics(trained, experiment):
    source = trained(steps=128, sac={}).method.policy()
    method = experiment("calibrate", policy=source, sac={}, **UNFITTABLE).method
    assert method._check()["falls_back"]
    for name, value in method.agent.policy().training.items():
        np.testing.assert_array_equal(value, source.training[name])
