import py_compile
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from simulation.test_urdf import joint, link

import carryover
from carryover.inputs import fingerprints


def test_the_starter_study_is_valid_and_never_overwritten(write, command):
    write("*.bak", "new/.gitignore")
    assert command("init", "new").status == 0
    assert command("check", "new/study.yaml").status == 0
    assert Path("new/.gitignore").read_text().startswith("*.bak\n.snakemake/\n")
    write("mine", "new/study.yaml")
    assert command("init", "new").status == 2
    assert Path("new/study.yaml").read_text() == "mine"


def test_a_full_disk_leaves_no_file_to_block_the_next_try(write, command, on_a_full_disk):
    write("*.bak", "new/.gitignore")
    on_a_full_disk("init", "--paper", "new")
    assert command("init", "--paper", "new").status == 0


def test_a_full_disk_leaves_no_bytecode_that_breaks_every_command(write, little_room, monkeypatch):
    source = write(f"text = {'x' * 999!r}", "long_module.py").absolute()
    py_compile.compile(source, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    monkeypatch.setattr(fingerprints, "PACKAGE", source.parent)
    monkeypatch.syspath_prepend(source.parent)
    with little_room(300):
        fingerprints.distrust_bytecode()
    assert len(import_module("long_module").text) == 999


@pytest.mark.parametrize(("mass", "length", "effort"), [(0.1, 0.1, 30), (12, 0.4, 900)])
def test_the_starter_for_an_arm_is_calm_under_noise_and_can_reach_its_goal(
    write, command, monkeypatch, mass, length, effort
):
    text, limit = link("0"), f'lower="-2" upper="1.5" effort="{effort}" velocity="3"'
    for i, axis in enumerate(["0 0 1", "0 1 0", "0 1 0", "1 0 0"]):
        text += link(i + 1, mass, [mass * length**2 / 12 * (i < 3)] * 3, f"{length / 2} 0 0")
        text += joint(i, i + 1, "revolute", limit, axis, f"{length} 0 0")
    assert command("init", "--robot", write(f"<robot>{text}</robot>", "arm.urdf")).status == 0
    monkeypatch.syspath_prepend(Path("my_robot.py").rename(f"arm_{effort}.py").absolute().parent)
    env = carryover.make_env(f"arm_{effort}:MyRobot")
    env.reset(seed=0), env.action_space.seed(0)
    noisy = [env.step(env.action_space.sample())[:2] for _ in range(99)]
    assert 2 < max(abs(state[4:]).max() for state, _ in noisy) < 3 * 1.3
    far, full = ((env.reset(seed=0), env.step([target] * 4))[1][0] for target in (99, 1.5))
    assert far.tolist() == full.tolist()
    env.reset(seed=0)
    rewards = [env.step(env.unwrapped.robot.goal)[1] for _ in range(99)]
    assert np.mean([reward for _, reward in noisy]) < -0.3 < -0.1 < rewards[-1]
