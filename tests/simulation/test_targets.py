"""Tasks whose target is another model, other arguments, or no MuJoCo robot at all."""

import json

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import carryover
from carryover.inputs.files import ModelFile
from carryover.shifts.settings import Robot
from carryover.simulation.checks.inspection import inspect_task
from carryover.simulation.checks.state import missing_model, missing_state
from carryover.simulation.environment import make
from carryover.simulation.simulator import simulate
from carryover.study.load import load_study

GRID = """
import gymnasium, numpy as np

class Grid(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-9, 9, (2, 3))
    action_space = gymnasium.spaces.Box(0, 1, (2, 1))

    def reset(self, *, seed=None, options=None):
        self.cells = np.zeros((2, 3), np.float32)
        return self.cells, {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.cells += action
        return self.cells, self.cells.sum(), False, False, {}

gymnasium.register("Grid-v0", Grid)
"""


def only_task(write, text):
    study = write(f"transfer:\n  methods: [scratch]\n  tasks:\n    t: {{{text}}}\n")
    return load_study(study)[0].transfer.tasks["t"]


def test_the_target_keeps_the_tasks_keys_and_takes_both_shifts(lab, write):
    lab.file("old.xml")
    lab.file("new.xml", actuator='<motor joint="hip" gear="10" ctrlrange="-1 1"/>')
    task = only_task(
        write,
        "robot: HalfCheetah-v5, xml_file: old.xml, kwargs: {frame_skip: 2, ctrl_cost_weight: 0},"
        "source: {gear: x2}, target: {xml_file: new.xml, kwargs: {frame_skip: 3}},"
        "shift: {gear: x2}",
    )
    found = [make(robot).unwrapped for robot in (task.source_robot, task.target_robot)]
    settings = [(e.model.actuator_gear[0, 0], e.frame_skip, e.control_cost(1.0)) for e in found]
    assert settings == [(60, 2, 0), (40, 3, 0)]


def test_a_model_that_differs_only_in_looks_has_no_effect(lab, write):
    lab.file("old.xml")
    lab.file("new.xml", floor='<geom name="floor" type="plane" size="9 9 1" rgba="1 0 0 1"/>')
    text = "robot: HalfCheetah-v5, xml_file: old.xml, target: {xml_file: new.xml}"
    assert not inspect_task(only_task(write, text)).is_live


def test_a_robot_that_starts_fallen_gets_a_warning(lab, write):
    lab.file()
    found = inspect_task(only_task(write, "robot: Hopper-v5, xml_file: robot.xml, shift: {}"))
    assert "the source's episodes end on their first step" in found.warnings[0]


def test_an_infinite_argument_survives_strict_json(write):
    task = only_task(write, "robot: Hopper-v5, kwargs: {healthy_z_range: [0, .inf]}, shift: {}")
    stored = json.dumps(task.robot.model_dump(mode="json"), allow_nan=False)
    env = make(Robot.model_validate_json(stored))
    assert env.spec.kwargs["healthy_z_range"] == [0, np.inf]


def test_boxes_of_any_shape_are_flattened(write, monkeypatch):
    monkeypatch.setattr(gymnasium.envs.registration, "registry", dict(gymnasium.registry))
    monkeypatch.setattr(gymnasium, "registry", gymnasium.envs.registration.registry)
    write(GRID, "grid.py")
    robot = only_task(write, "robot: 'grid:Grid-v0', shift: {action_delay: 1}").target_robot
    simulator = simulate(robot, 1, np.random.default_rng(0))
    steps = [simulator.step(np.array([[0.5, 3.0]])) for _ in range(2)]
    assert [step.next_observations.tolist() for step in steps] == [[[0] * 6], [[0.5] * 3 + [1] * 3]]
    assert steps[1].rewards == 4.5


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_late_and_noisy_pendulum_passes_gymnasiums_check():
    env = carryover.make_env("Pendulum-v1", {"action_delay": 1, "observation_noise": 2}, g=1.6)
    check_env(env, skip_render_check=True)
    assert env.unwrapped.g == 1.6


def test_it_says_why_a_task_has_no_simulator_state(lab):
    def robot(name, **pieces):
        file = ModelFile.model_validate(str(lab.file(name, **pieces)))
        return Robot(name="HalfCheetah-v5", xml_file=file)

    pendulum, cheetah = Robot(name="Pendulum-v1"), Robot(name="HalfCheetah-v5")
    slow = robot("slow.xml", actuator='<position joint="hip" timeconst=".1" ctrlrange="-1 1"/>')
    assert "Pendulum-v1 is not a MuJoCo" in missing_state(cheetah, pendulum)
    assert "9 positions" in missing_state(cheetah, robot("small.xml"))
    assert "activation" in missing_state(slow, slow)
    assert missing_state(cheetah, cheetah) is missing_model(slow) is None


def test_scratch_learns_to_swing_a_pendulum_up_on_the_moon(write, command):
    study = """
    seeds: 1
    transfer:
      target_steps: 50k
      ppo: {gamma: 0.95}
      evaluation: {points: 1, episodes: 1}
      tasks: {moon: {robot: Pendulum-v1, target: {kwargs: {g: 1.6}}}}
      methods: [scratch]
    """
    done = command("train", write(study), "--task", "moon", "--method", "scratch")
    policy, env = carryover.load_policy(done.out.strip()), gymnasium.make("Pendulum-v1", g=1.6)
    for seed in range(5):
        observation, _ = env.reset(seed=seed)
        for _ in range(200):
            observation, *_ = env.step(policy(observation))
        assert observation[0] > np.cos(0.3)
