"""The source policy's own exploration noise."""

import numpy as np
import pytest

import carryover

STUDY = """
transfer:
  tasks: {t: {robot: InvertedPendulum-v5, shift: {gravity: x2}, source_policy: "mine:still"}}
  methods: {atl: {source_action: sampled}}
"""


def test_a_sac_source_is_sampled_as_its_own_agent_samples(trained, experiment):
    source = trained(robot="InvertedPendulum-v5", steps=128, sac={}).method
    context = experiment(robot="InvertedPendulum-v5", policy=source.policy()).method.context
    seen = np.tile([0.1, 0.02, -0.3, 0.5], (20_000, 1))
    ours = context.sample_source_policy(seen, np.random.default_rng(0))
    theirs = source.agent.sample(seen, np.random.default_rng(1))[0]
    assert theirs.std() > 1
    levels = np.linspace(0.05, 0.95, 10)
    np.testing.assert_allclose(np.quantile(ours, levels), np.quantile(theirs, levels), atol=0.1)


def test_a_source_with_no_noise_is_refused(experiment, write, command):
    context = experiment(policy=lambda seen: seen[..., :3]).method.context
    with pytest.raises(carryover.InputError, match="no exploration noise"):
        context.sample_source_policy(np.zeros((1, 11)), np.random.default_rng(0))
    write("def still(observation):\n    return [0]", "mine.py")
    done = command("check", write(STUDY))
    assert (done.status, "`source_action: deterministic`" in done.err) == (2, True), done.err
