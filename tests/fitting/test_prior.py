"""The fits of earlier robots as a prior for the next."""

import json
from pathlib import Path

import numpy as np
import pytest

from carryover.fitting.prior import Earlier, Information, learned_prior


@pytest.fixture(autouse=True)
def no_figure(monkeypatch):
    monkeypatch.setattr("carryover.fitting.figure.motion_png", lambda *_: b"")


def test_the_prior_has_the_familys_covariance_without_the_fits_noise():
    rng, direction = np.random.default_rng(0), np.array([0.6, 0.8, 0.0])
    true = [1, 0, 0] + rng.normal(size=(60, 1)) * direction
    seen = true + 0.5 * rng.normal(size=true.shape)
    fits = [Earlier(v, Information(v, 4 * np.eye(3), np.zeros(3), np.eye(3)), 1) for v in seen]
    prior = learned_prior(fits)
    np.testing.assert_allclose(prior.mean, true.mean(axis=0), atol=0.15)
    covariance = prior.directions @ prior.directions.T
    assert abs(covariance - np.cov(true.T)).max() < 0.2 < abs(np.cov(seen.T - true.T)).max()


def member(leg, wear):
    """Worn joints are stiffer and more damped, and worn motors weaker."""
    text = leg.xml.replace('stiffness="2"', f'stiffness="{2 + 2 * wear}"')
    text = text.replace('name="hip" ', f'name="hip" damping="{0.3 + 0.3 * wear}" ')
    return text.replace('gear="2"', f'gear="{2 - 0.6 * wear}"')


def test_a_short_log_is_enough_for_the_next_robot_and_a_stranger_is_still_fitted(leg):
    flags = []
    for wear in (0.2, 0.7, 1.2):
        leg.fit(leg.save(leg.motion(member(leg, wear), rows=120)), output=f"fit{wear}")
        flags += ["--prior", f"fit{wear}"]
    # As an earlier release wrote it.
    told = json.loads(Path("fit0.7/fit.json").read_text())
    del told["files"]["information.safetensors"], told["control_period"], told["rollout_error"]
    Path("fit0.7/fit.json").write_text(json.dumps(told))
    test = "--test", leg.save(leg.motion(member(leg, 0.9), seed=1), "test.csv")
    log = leg.save(leg.motion(member(leg, 0.9), rows=30, noise=0.03))
    plain, biased = (
        leg.fit(log, *test, *more).told["rollout_error"]["fitted"] for more in ([], flags)
    )
    assert biased < plain / 2
    stranger = leg.xml.replace('gear="4"', 'gear="6"')
    assert (
        leg.fit(leg.save(leg.motion(stranger, rows=120)), *flags).told["rollout_error"]["fitted"]
        < 1e-3
    )
    assert "there is no file" in leg.fit(log, "--prior", ".").err
