"""The simulators against Gymnasium's own step."""

import gymnasium
import mujoco
import numpy as np
import pytest

from carryover.inputs.files import ModelFile
from carryover.shifts.randomising import Parameters
from carryover.shifts.settings import Robot, Shift
from carryover.simulation.batched import BatchedEngine
from carryover.simulation.environment import make
from carryover.simulation.general import GeneralEngine
from carryover.simulation.models import quiet, stop_profiling
from carryover.simulation.simulator import Simulator, concatenate, simulate
from carryover.store.checkpoint import read_checkpoint, write_checkpoint
from carryover.study.builtin_tasks import BUILTIN_TASKS
from carryover.study.entries import builtin_task

NO_WARM_START = int(mujoco.mjtDisableBit.mjDSBL_WARMSTART)
PLAIN = ["Hopper-v5", "Walker2d-v5", "HalfCheetah-v5"]
ROBOTS = {name: Robot(name=name) for name in PLAIN} | {
    name: builtin_task(name).target_robot
    for name in BUILTIN_TASKS
    if not name.startswith(("noisy", "odrl"))
}


def rng(seed=0):
    return np.random.default_rng(seed)


@pytest.mark.parametrize("name", ROBOTS)
@pytest.mark.parametrize("warm_start", ["disabled", "zeroed before each step"])
def test_single_steps_agree_with_gymnasium(name, warm_start):
    simulator, env = simulate(ROBOTS[name], 1, rng()), make(ROBOTS[name])
    assert isinstance(simulator.engine, BatchedEngine)
    inner, draws, falls = env.unwrapped, rng(1), 0
    if warm_start == "disabled":
        inner.model.opt.disableflags |= NO_WARM_START
        simulator.engine.model.opt.disableflags |= NO_WARM_START
    env.reset(seed=0)
    for _ in range(120):
        inner.set_state(*np.split(simulator.states[0], 2))
        inner.data.qacc_warmstart[:] = 0
        action = draws.uniform(-1, 1, env.action_space.shape)
        observation, reward, terminated, truncated, _ = env.step(action)
        step = simulator.step(action[None])
        np.testing.assert_allclose(step.next_observations[0], observation, rtol=0, atol=1e-9)
        assert step.rewards[0] == pytest.approx(reward, abs=1e-9)
        assert (step.terminated[0], step.truncated[0]) == (terminated, truncated)
        if terminated:
            falls += 1
            env.reset()
    assert falls or "heetah" in name


@pytest.mark.parametrize("name", PLAIN)
def test_starts_and_clipped_velocities_agree_with_gymnasium(name):
    simulator, env = simulate(ROBOTS[name], 1, rng()), make(ROBOTS[name])
    simulator.restart([7])
    np.testing.assert_array_equal(simulator.observations[0], env.reset(seed=7)[0])
    simulator.engine.states[0, -1] = 90
    env.unwrapped.set_state(*np.split(simulator.engine.states[0], 2))
    action = np.zeros(env.action_space.shape)
    step = simulator.step(action[None])
    assert abs(step.next_states).max() > 10
    np.testing.assert_allclose(step.next_observations[0], env.step(action)[0], atol=1e-6)


def test_the_time_limit_falls_on_gymnasiums_step():
    robot, rest = ROBOTS["HalfCheetah-v5"], np.zeros((1, 6))
    simulator, env = simulate(robot, 1, rng()), make(robot)
    env.reset(seed=0)
    ours = [simulator.step(rest).truncated[0] for _ in range(1000)]
    assert ours == [env.step(rest[0])[3] for _ in range(1000)]
    assert ours[-1]
    assert simulator.ages[0] == 0


def test_the_general_path_agrees_with_the_fast_one():
    robot = ROBOTS["grippy-hopper"]
    fast = simulate(robot, 3, rng())
    general = Simulator(robot, GeneralEngine(robot, 3), 3, rng())
    for model in (
        fast.engine.model,
        general.engine.model,
        *(e.model for e in general.engine._inner),
    ):
        model.opt.disableflags |= NO_WARM_START
    draws, ended = rng(1), 0
    for _ in range(60):
        actions = draws.uniform(-1.5, 1.5, (3, 3))
        ours, theirs = fast.step(actions), general.step(actions)
        ended += ours.ended.sum()
        for a, b in zip(ours, theirs, strict=True):
            np.testing.assert_allclose(a, b, rtol=0, atol=1e-9)
        for engine in (fast.engine, general.engine):
            predicted = engine.predict(ours.states, ours.actions)
            np.testing.assert_allclose(predicted, ours.next_states, rtol=0, atol=1e-9)
    assert ended


@pytest.mark.parametrize("name", ["HalfCheetah-v5", "Ant-v5", "Swimmer-v5"])
def test_a_diverged_simulation_ends_its_episode_and_is_flagged(name, write, tmp_path):
    simulator = simulate(Robot(name=name, shifts=[Shift(gear="x1e12")]), 2, rng())
    actions = np.ones((2, len(simulator.engine.low))) * [[1], [0]]
    with quiet():
        step = simulator.step(actions)
        predicted = simulator.engine.predict(step.states, actions)
    assert step.diverged.tolist() == step.terminated.tolist() == [True, False]
    assert np.isnan(predicted).any(axis=1).tolist() == [True, False]
    assert step.rewards[0] == 0
    np.testing.assert_array_equal(step.next_observations[0], step.observations[0])
    assert not list(tmp_path.iterdir())


def test_a_delayed_action_acts_that_many_steps_later():
    plain = ROBOTS["HalfCheetah-v5"]
    late = simulate(plain.shifted(Shift(action_delay=2)), 1, rng())
    prompt = simulate(plain, 1, rng())
    actions = rng(1).uniform(-1, 1, (6, 1, 6))
    for sent, acting in zip(actions, [*np.zeros((2, 1, 6)), *actions], strict=False):
        np.testing.assert_array_equal(late.step(sent).next_states, prompt.step(acting).next_states)


def test_noise_blurs_observations_and_states_but_not_the_physics():
    plain = ROBOTS["HalfCheetah-v5"]
    noisy = plain.shifted(Shift(observation_noise=0.3))
    blurred, sharp, env = simulate(noisy, 40, rng()), simulate(plain, 40, rng()), make(noisy)
    for simulator in (blurred, sharp):
        simulator.restart(range(40))
    seen, true = blurred.step(np.ones((40, 6))), sharp.step(np.ones((40, 6)))
    np.testing.assert_array_equal(seen.rewards, true.rewards)
    for name in ("observations", "states", "next_observations", "next_states"):
        assert (getattr(seen, name) - getattr(true, name)).std() == pytest.approx(0.3, rel=0.1)
    starts = np.array([env.reset(seed=seed)[0] for seed in range(40)])
    assert (starts - true.observations).std() == pytest.approx(0.3, rel=0.1)


def test_profiling_can_be_stopped():
    engine = simulate(ROBOTS["Hopper-v5"], 1, rng()).engine
    stop_profiling()
    engine.advance(np.arange(1), np.ones((1, 3)))
    assert engine._stepper.data.timer[mujoco.mjtTimer.mjTIMER_STEP].duration == 0


def follow(simulator, envs, steps):
    """Whole episodes beside Gymnasium's, with no state set from outside. Gives the steps."""
    simulator.restart(range(len(envs)))
    seen = [env.reset(seed=seed)[0] for seed, env in enumerate(envs)]
    draws, engine, taken = rng(1), simulator.engine, []
    for _ in range(steps):
        np.testing.assert_allclose(simulator.observations, seen, rtol=0, atol=1e-10)
        actions = draws.uniform(engine.low, engine.high, (len(envs), len(engine.low)))
        actions = actions.astype(np.float32).astype(float)
        taken.append(step := simulator.step(actions))
        for slot, (env, action) in enumerate(zip(envs, actions, strict=True)):
            kind = float if engine.is_mujoco else np.float32
            seen[slot], reward, *ending, _ = env.step(action.astype(kind))
            np.testing.assert_allclose(step.next_observations[slot], seen[slot], rtol=0, atol=1e-10)
            assert step.rewards[slot] == pytest.approx(reward, abs=1e-10, rel=0)
            assert [step.terminated[slot], step.truncated[slot]] == ending
            if any(ending):
                seen[slot] = env.reset(seed=int(engine.seeds[slot]))[0]
    return concatenate(taken)


@pytest.mark.parametrize("task", [None, "odrl-ant-morph-halflegs-hard"])
def test_ants_episodes_equal_gymnasiums_with_their_contact_forces(task):
    robot = builtin_task(task).target_robot if task else Robot(name="Ant-v5")
    simulator = simulate(robot, 3, rng())
    assert isinstance(simulator.engine, BatchedEngine)
    envs = [make(robot) if task else gymnasium.make("Ant-v5") for _ in range(3)]
    steps = follow(simulator, envs, 300)
    forces = abs(steps.next_observations[:, 27:])
    assert ((forces > 0) & (forces < 1)).any()
    assert steps.terminated.any() or task


@pytest.mark.parametrize(
    "settings", ['delay=".03" nsample="8"', 'dyntype="filter" dynprm=".1"'], ids=["delay", "filter"]
)
def test_actuators_with_a_memory_step_as_in_gymnasium(lab, settings):
    path = str(lab.file(actuator=f'<general joint="hip" gear="30" ctrlrange="0 2" {settings}/>'))
    robot = Robot(name="HalfCheetah-v5", xml_file=ModelFile.model_validate(path))
    steps = follow(simulate(robot, 1, rng()), [gymnasium.make(robot.name, xml_file=path)], 40)
    assert steps.actions.max() > 1.5


def test_an_environment_without_mujoco_steps_as_in_gymnasium():
    arguments = {"g": 1.6, "max_episode_steps": 30}
    simulator = simulate(Robot(name="Pendulum-v1", kwargs=arguments), 2, rng())
    envs = [gymnasium.make("Pendulum-v1", **arguments) for _ in range(2)]
    assert follow(simulator, envs, 70).truncated.sum() == 4


def test_the_wrapper_delays_as_the_simulator_does_from_an_allowed_action(lab):
    servo = '<position joint="hip" kp="60" ctrlrange=".25 1"/>'
    file = ModelFile.model_validate(str(lab.file(actuator=servo)))
    late = Shift(action_delay=2)
    robot = Robot(name="HalfCheetah-v5", xml_file=file, kwargs={"frame_skip": 2}, shifts=[late])
    follow(simulate(robot, 1, rng()), [env := make(robot)], 10)
    env.reset()
    sent = [env.step(np.ones(1))[-1]["reward_ctrl"] for _ in range(3)]
    assert sent == pytest.approx([-0.1 * action**2 for action in (0.25, 0.25, 1)])


@pytest.mark.parametrize("name", ["Ant-v5", "InvertedPendulum-v5", "Pendulum-v1"])
def test_a_restored_simulator_goes_on_as_the_unbroken_one(name, tmp_path):
    robot = Robot(name=name, shifts=[Shift(action_delay=1, observation_noise=0.01)])
    vary = None
    if name != "Pendulum-v1":
        parameters = Parameters(make(robot).unwrapped.model)

        def vary(model, draws):
            parameters.apply(parameters.draw(1.5, draws), model)

    unbroken, resumed = (simulate(robot, 2, rng(seed), vary) for seed in (0, 1))
    actions = rng(2).uniform(-1, 1, (80, 2, len(unbroken.engine.low)))
    for action in actions[:40]:
        unbroken.step(action)
    write_checkpoint(tmp_path / "checkpoint", unbroken)
    read_checkpoint(tmp_path / "checkpoint", resumed)
    for action in actions[40:]:
        np.testing.assert_equal(tuple(resumed.step(action)), tuple(unbroken.step(action)))
