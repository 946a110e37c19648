"""Each method by the mechanism that defines it."""

import mujoco
import numpy as np
import pytest
import torch

from carryover.errors import RunError
from carryover.methods.darc import SOURCE, TARGET, DomainClassifiers
from carryover.methods.kickstarting import cross_entropy
from carryover.shifts.settings import Robot, Shift
from carryover.transfer.evaluation import Evaluator

HEAVY = {"total_mass": "x1.5", "gear": {"leg_joint": "x0.5"}, "contact_friction": "x0.5"}


def weights(run):
    agent = run.method.agent
    return np.concatenate([agent.actor.flat, agent.critic.flat, agent.log_std])


def distance_to(policy, run):
    seen = run.method.learner.robots.observations
    return abs(run.method.policy()(seen) - policy(seen)).mean()


def test_zero_shot_repeats_the_sources_return_for_no_steps(trained):
    run = trained("zero-shot", points=4)
    scorer, policy = Evaluator(Robot(name="Hopper-v5"), 3, 1), run.method.context.source_policy
    points = [0, 128, 256, 384, None]
    assert run.curve.returns == [scorer.score(policy, point).returns[0] for point in points]
    assert run.result()["target_steps"] == run.result()["simulator_steps"] == 0


def test_warm_start_keeps_what_it_is_told_to(experiment, source_policy):
    kept = experiment("warm-start", noise="source", critic="source").method.policy().to_arrays()
    reset = experiment("warm-start", noise="reset", critic="reset").method.policy().to_arrays()
    for name, value in source_policy.to_arrays().items():
        np.testing.assert_array_equal(kept[name], value)
        is_reset = any(word in name for word in ("critic", "log_std", "return", "counts"))
        assert np.array_equal(reset[name], value) != is_reset


def test_residual_adds_its_correction_to_the_source(experiment, trained, source_policy):
    run = experiment("residual")
    rollout = run.method.learner.collect(run.method, 5)
    seen = rollout.steps.observations
    sent = (source_policy(seen) + rollout.sampled).clip(-1, 1)
    np.testing.assert_allclose(rollout.steps.actions, sent, atol=1e-6)
    np.testing.assert_array_equal(run.method.policy()(seen), source_policy(seen))
    curve = trained("residual", critic_warmup=0.6, points=4).curve.returns
    unchanged = trained("zero-shot", points=4).curve.returns
    assert curve[:3] == unchanged[:3] and curve[3] != unchanged[3]


def test_kickstarting_pulls_toward_the_source_then_lets_go(experiment, source_policy):
    gaps = []
    for weight in (0, 10):
        run = experiment("kickstarting", weight=weight, until=0.75, steps=2048)
        while run.method.progress < 0.75:
            run.method.learner.iterate(run.method, 128, 0)
        assert run.method.loss() is None
        gaps.append(distance_to(source_policy, run))
    assert gaps[1] < gaps[0] / 2


def test_cross_entropy_is_kl_plus_the_teachers_entropy():
    means = torch.randn(2, 6, 3, generator=torch.Generator().manual_seed(0))
    log_stds = torch.tensor([[0.1, -1, 0], [-0.5, 0.3, -2]])
    teacher, student = map(torch.distributions.Normal, means, log_stds.exp())
    exact = (torch.distributions.kl_divergence(teacher, student) + teacher.entropy()).sum(1).mean()
    found = cross_entropy(means[0], log_stds[0], means[1], log_stds[1])
    assert float(found) + 1.5 * np.log(2 * np.pi) == pytest.approx(float(exact), rel=1e-5)


def test_jump_start_lets_the_source_open_ever_less_of_an_episode(experiment, source_policy):
    run = experiment("jump-start", guide_steps=10, until=1.0, steps=4000)
    rollout = run.method.learner.collect(run.method, 12)
    seen = rollout.steps.observations
    guided = (source_policy(seen) + rollout.sampled - run.method.policy().unclipped(seen)).clip(
        -1, 1
    )
    np.testing.assert_allclose(rollout.steps.actions[:9], guided[:9], atol=1e-6)
    np.testing.assert_array_equal(rollout.steps.actions[9:], rollout.sampled[9:].clip(-1, 1))
    run = experiment("jump-start", guide_steps=10, until=1.0, steps=4000)
    run.run()
    shares = [row["guide_steps"] for row in run.rows]
    assert shares == sorted(shares, reverse=True)
    assert (shares[0], shares[-1]) == (9, 0)


def test_jump_start_learns_from_its_guide_on_ppo_and_skips_those_steps_on_sac(
    experiment, trained, source_policy
):
    gaps = [
        distance_to(source_policy, trained("jump-start", guide_steps=n, until=1, steps=6144))
        for n in (0, 1000)
    ]
    assert gaps[1] < 0.5 * gaps[0]
    method = experiment("jump-start", guide_steps=10, until=1.0, steps=4000, sac={}).method
    learnable = method.learner.collect(method, 12).learnable
    assert learnable[:9].sum() == 0 < learnable[-1].sum()


def test_darcs_correction_is_the_log_ratio_of_known_dynamics():
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    classifiers = DomainClassifiers(1, 1, noise=0.0, rng=rng)
    # s' - s is N(0, 1) in the source and N(1, 1) in the target; the target's states differ too.
    for domain, shift in ((SOURCE, 0), (TARGET, 1)):
        classifiers.remember(domain, rng.normal([shift, 0, shift], 1, (8000, 3)))
    classifiers.train(600)
    rows = np.array([[state, 0, change] for state in (0.0, 1.0) for change in (-0.5, 0.5, 1.5)])
    np.testing.assert_allclose(classifiers.correction(rows), rows[:, 2] - 0.5, atol=0.3)


def test_darc_learns_from_corrected_simulator_steps(trained):
    settings = {"shift": HEAVY, "simulator_steps": 2048, "steps": 1024, "classifier_noise": 0}
    run, plain = trained("darc", **settings), trained("darc", weight=0, **settings)
    assert (run.result()["target_steps"], run.result()["simulator_steps"]) == (1024, 2048)
    assert run.rows[0]["reward_correction"] == 0 > run.rows[-1]["reward_correction"]
    assert not np.array_equal(weights(run), weights(plain))


def test_domain_randomisation_draws_a_robot_for_each_episode(experiment):
    run = experiment("domain-randomisation", simulator_steps=512, spread=3.0, steps=256)
    models, base = (
        run.method.in_source.robots._simulator.engine._models,
        run.method.context.source.model,
    )
    before = [model.body_mass[1] / base.body_mass[1] for model in models]
    run.run()
    after = [model.body_mass[1] / base.body_mass[1] for model in models]
    assert len({*before, *after}) == 8
    assert all(1 / 3 <= factor <= 3 for factor in before + after)
    counts = [(row["steps"], row["simulator_steps"]) for row in run.rows]
    assert counts == [(0, 128), (0, 256), (0, 384), (0, 512), (128, 512), (256, 512)]


def test_calibrate_trains_in_a_simulator_that_predicts_the_target(experiment):
    settings = {"probe_steps": 120, "rounds": 1, "simulator_steps": 150_000}
    run = experiment("calibrate", shift=HEAVY, steps=5000, **settings)
    first = run.method._check()
    assert first["prediction_error"] < 0.02
    assert (run.target_meter.steps, first["trusted"]) == (120, 1)
    steps = run.method.learner.collect(run.method, 20).steps
    states, actions, after = (
        a.reshape(80, -1) for a in (steps.states, steps.actions, steps.next_states)
    )
    engine = run.method.in_source.robots._simulator.engine
    fitted = engine._stepper([engine._models[0]] * 80, states, actions[:, None])[0][:, 0]
    assert abs(fitted - after).mean() < abs(engine.predict(states, actions) - after).mean() / 20


def test_calibrate_trains_with_the_delay_and_the_noise_that_it_found(experiment):
    shift = {"action_delay": 2, "observation_noise": 0.002}
    method = experiment(
        "calibrate", shift=shift, steps=600, probe_steps=120, simulator_steps=40_000
    ).method
    assert method._check()["trusted"]
    simulator = method.in_source.robots._simulator
    assert simulator.delay.waiting.shape[1] == 2
    errors = simulator.observations - simulator.engine.observe(simulator.engine.states)
    assert errors.std() == pytest.approx(0.002, rel=0.4)


def test_calibrate_keeps_within_both_budgets_when_its_fit_holds(trained):
    run = trained("calibrate", steps=5000, probe_steps=64, rounds=2, simulator_steps=2000)
    assert run.result()["target_steps"] == 3 * 64
    assert 1990 < run.result()["simulator_steps"] <= 2000
    assert run.curve.returns[0] != run.curve.returns[-1]


def test_calibrate_falls_back_on_the_target_when_it_cannot_fit(trained, capsys):
    run = trained("calibrate", shift={"action_delay": 20}, probe_steps=64, simulator_steps=10_000)
    assert (run.rows[0]["trusted"], run.rows[0]["falls_back"]) == (0, 1)
    assert "falls back on learning in the target" in capsys.readouterr().err
    assert 500 < run.result()["target_steps"] <= 512
    assert run.result()["simulator_steps"] <= 64 + 10_000 // 2
    assert "kl" in run.rows[-1]


def test_nothing_that_a_method_is_given_leads_to_the_targets_model(experiment):
    context = experiment("calibrate", shift={"gravity": -3}).method.context
    rng = context.rng("test")
    waiting = [context, context.target.robots(1, rng), context.target.environment(rng)]
    seen = {}
    while waiting:
        value = waiting.pop()
        if id(value) not in seen:
            seen[id(value)] = value
            if type(value).__module__.startswith(
                ("carryover.methods.base", "carryover.simulation")
            ):
                # The folders are paths, which only a stored run has.
                names = {name for name in dir(value) if name[0] != "_"}
                waiting += [getattr(value, name) for name in names - {"folder", "source_folder"}]
    assert not [value for value in seen.values() if isinstance(value, Robot | Shift)]
    models = [value for value in seen.values() if isinstance(value, mujoco.MjModel)]
    assert [model.opt.gravity[2] for model in models] == [-9.81]


def test_a_method_cannot_pass_its_budget_even_by_catching_the_error(experiment):
    run = experiment(steps=10)

    def learn():
        robots = run.method.context.target.robots(1, np.random.default_rng(0))
        with pytest.raises(RunError):
            for _ in range(11):
                robots.step(np.zeros((1, 3)))

    run.method.learn = learn
    with pytest.raises(RunError, match="11 target steps, and its budget is 10"):
        run.run()
