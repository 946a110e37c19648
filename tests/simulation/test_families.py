"""Ranges in shifts, and histories."""

import gymnasium
import mujoco
import numpy as np
import pytest
from scipy.stats import kstest

import carryover
from carryover.shifts.family import Family
from carryover.shifts.settings import Robot, Shift
from carryover.simulation.environment import make
from carryover.simulation.simulator import make_engine, simulate

FAMILY = {
    "total_mass": {"uniform": ["x0.5", "x2"]},
    "gear": {"*": {"choice": ["x1", "x-1"]}},
    "action_delay": {"choice": [0, 2]},
}
STUDY = """
transfer:
  tasks:
    mine:
      robot: Swimmer-v5
      %s:
        damping: 0.1
        %s
      %s
  methods: [scratch]
"""


def robot(name="HalfCheetah-v5", shift=FAMILY, **fields):
    return Robot(name=name, **fields).shifted(Shift(**shift))


@pytest.mark.parametrize("name", ["HalfCheetah-v5", "Swimmer-v5"], ids=["batched", "general"])
def test_an_episode_is_that_of_gymnasium_with_the_drawn_values(name):
    robots, kinds = simulate(robot(name), 4, rng := np.random.default_rng(0)), set()
    robots.restart(seeds := [10, 11, 12, 13])
    steps = [robots.step(rng.uniform(-1, 1, (4, len(robots.engine.low)))) for _ in range(4)]
    for slot, (seed, (mass, gear, delay)) in enumerate(zip(seeds, robots.drawn, strict=True)):
        env = gymnasium.make(name)
        model = env.unwrapped.model
        model.body_mass[:] *= (factor := 1.25 + 0.75 * mass)
        model.body_inertia[:] *= factor
        model.actuator_gear[:] *= -gear
        mujoco.mj_setConst(model, env.unwrapped.data)
        env.reset(seed=seed)
        sent = [0 * steps[0].actions[0]] * int(1 + delay) + [step.actions[slot] for step in steps]
        for step, action in zip(steps, sent, strict=False):
            np.testing.assert_allclose(step.next_observations[slot], env.step(action)[0], atol=1e-6)
        kinds.add((gear, delay))
    assert len(kinds) > 1


def test_draws_follow_their_distributions():
    shift = {
        "gravity": {"uniform": [-12, -8]},
        "mass": {"b*": {"log_uniform": ["x0.1", "x10"], "each": True}},
        "observation_noise": {"choice": [0, 0.1, 0.2]},
    }
    family = Family(robot(shift=shift), make_engine(Robot(name="HalfCheetah-v5"), 1).model)
    drawn = [family.member(seed).robot.shifts[0] for seed in range(600)]
    masses = np.log10([[float(factor[1:]) for factor in one.mass.values()] for one in drawn])
    assert kstest([one.gravity for one in drawn], "uniform", (-12, 4)).pvalue > 0.01
    assert kstest(masses.ravel(), "uniform", (-1, 2)).pvalue > 0.01
    assert (masses.shape[1], abs(np.corrcoef(masses.T)[0, 1]) < 0.15) == (3, True)
    counts = np.unique([one.observation_noise for one in drawn], return_counts=True)[1]
    assert counts == pytest.approx([200] * 3, abs=40)


def test_each_robot_has_its_own_noise_and_servo_gains(write):
    write(
        '<mujoco><option gravity="0 0 0" integrator="implicitfast"/><worldbody><body>'
        '<joint name="a" type="slide"/><geom size=".1" mass="1"/><body><joint type="slide" '
        'axis="1 0 0"/><geom size=".1" mass="1e-6"/></body></body></worldbody><actuator>'
        '<position joint="a" kp="2" kv="1" ctrlrange="-1 1"/></actuator></mujoco>',
        "slider.xml",
    )
    shift = {"kp": {"choice": ["x1", "x3"]}, "kd": 0, "observation_noise": {"choice": [0, 1e-9]}}
    env = carryover.make_env(
        "InvertedPendulum-v5", shift, xml_file="slider.xml", reset_noise_scale=0
    )
    found = set()
    for seed in range(12):
        is_noisy = bool(env.reset(seed=seed)[0].any())
        found.add((round(env.step(np.ones(1))[0][2] / env.unwrapped.dt), is_noisy))
    assert found == {(2, False), (2, True), (6, False), (6, True)}


def test_a_history_is_the_newest_observations_and_actions_in_both_simulators():
    plain, remembering = (robot("Hopper-v5", {}, history=n) for n in (None, 2))
    one, other = (simulate(each, 1, np.random.default_rng(0)) for each in (plain, remembering))
    one.restart([5]), other.restart([5])
    env, frames = make(remembering), [np.r_[one.observations[0], 0, 0, 0]] * 2
    np.testing.assert_allclose(env.reset(seed=5)[0], np.concatenate(frames))
    for action in np.linspace(-0.3, 0.3, 9).reshape(3, 3):
        frames.insert(0, np.r_[one.step(action[None]).next_observations[0], action])
        np.testing.assert_equal(
            other.step(action[None]).next_observations[0], np.concatenate(frames[:2])
        )
        np.testing.assert_allclose(env.step(action)[0], np.concatenate(frames[:2]), atol=1e-6)


@pytest.mark.parametrize("side", ["shift", "source"])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("total_mass: {uniform: [x2, x2]}", "empty"),
        ("total_mass: {choice: []}", "empty"),
        ("mass: {uniform: [x2, x0.5]}", "reversed"),
        ("mass: {torso: {uniform: [-1, 2]}}", "must be above 0"),
        ("action_delay: {choice: [0, -1]}", "from 0 to 100"),
        ("gear: {log_uniform: [x-1, x1]}", "cross 0"),
        ("total_mass: {uniform: [1, x2]}", "both ends"),
        ("total_mass: {normal: [1, 2]}", "{uniform: [low, high]}"),
        ("gravity: {uniform: [-20, -1]}", "no effect"),
        ("mass: {trso: {uniform: [1, 2]}}", "Did you mean 'torso'"),
        ("length: {torso: {uniform: [x1, x9]}}", "4"),
    ],
)
def test_a_bad_range_is_refused_with_its_line(write, command, side, line, message):
    done = command("check", write(STUDY % (side, line, "shift: {}" * (side == "source"))))
    assert (done.status, message in done.err, "line 7" in done.err) == (2, True, True), done.err


def test_a_robot_that_falls_at_once_gets_as_many_steps_as_one_that_stands():
    shift = Shift(gear={"choice": ["x1", "x-1"]})
    robot = Robot(name="InvertedPendulum-v5", kwargs={"max_episode_steps": 40}).shifted(shift)
    robots, signs, falls = simulate(robot, 16, np.random.default_rng(0)), [], []
    for _ in range(300):
        signs.append(robots.drawn[:, 0].copy())
        falls.append(robots.step(robots.observations @ [[0.5], [10], [0.7], [1]]).terminated)
    is_reversed, falls = np.array(signs) > 0, np.array(falls)
    assert falls[is_reversed].mean() > 0.1 > 10 * falls[~is_reversed].mean()
    assert is_reversed.mean() == pytest.approx(0.5, abs=0.15)
