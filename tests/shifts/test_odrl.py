"""ODRL's tasks: their names, their physics against Gymnasium's files edited as text, and scores."""

import re
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import carryover
from carryover.simulation.checks.inspection import inspect_tasks
from carryover.simulation.models import quiet
from carryover.study.entries import builtin_task
from carryover.study.load import load_study
from carryover.study.odrl import ODRL_TASKS, reference_returns

ASSETS = Path(gymnasium.__file__).parent / "envs/mujoco/assets"
FILES = {"halfcheetah": "half_cheetah"}
# Patterns and their replacements. walker2d.xml is the one before v5, as ODRL's is.
EDITS = {
    "ant-friction-0.5": {'friction="1 ': 'friction="0.5 '},
    "ant-gravity-2.0": {"<option ": '<option gravity="0 0 -19.62" '},
    "ant-kinematic-anklejnt-medium": {'"30 70"': '"30 50"', '"-70 -30"': '"-50 -30"'},
    "ant-morph-halflegs-medium": {r"0\.4 0\.4 0\.0": "0.2 0.2 0.0"},
    "halfcheetah-friction-5.0": {'friction=".4 ': 'friction="2 '},
    "halfcheetah-kinematic-footjnt-hard": {'"-.4 .785"': '"-.08 .157"', '"-.5 .5"': '"-.1 .1"'},
    "halfcheetah-morph-torso-hard": {r'"-\.5 0 0 \.5': '"-.1 0 0 .1', r'pos="(-?)\.5': r'pos="\1.1'}
    | {r'pos="\.6': 'pos=".2'},
    "hopper-friction-2.0": {'friction="0.9"': 'friction="1.8"', 'friction="2.0"': 'friction="4"'},
    "hopper-kinematic-legjnt-easy": {'0.25" range="-150': '0.25" range="-120'},
    "hopper-morph-foot-hard": {"-0.065 0 0.1": "-0.104 0 0.1", "0.06 0.195": "0.024 0.078"},
    "walker2d-friction-0.1": {r'friction="0?\.(\d)': r'friction=".0\1', '"1.9"': '".19"'},
    "walker2d-kinematic-footjnt-medium": {'"-45 45"': '"-22.5 22.5"'},
}
FIELDS = ("body_mass", "body_inertia", "jnt_range", "geom_size", "geom_pos")


@pytest.mark.parametrize("name", EDITS)
def test_a_task_has_the_physics_of_the_edited_file(name):
    robot = name.partition("-")[0]
    text = (ASSETS / f"{FILES.get(robot, robot)}.xml").read_text()
    for old, new in EDITS[name].items():
        text, count = re.subn(old, new, text)
        assert count
    with quiet():
        wanted = mujoco.MjModel.from_xml_string(text)
    model = carryover.make_env(f"odrl-{name}").unwrapped.model
    for field in FIELDS:
        np.testing.assert_allclose(getattr(model, field), getattr(wanted, field), atol=1e-12)
    np.testing.assert_allclose(model.geom_friction[:, 0], wanted.geom_friction[:, 0])
    np.testing.assert_allclose(model.opt.gravity, wanted.opt.gravity)


@pytest.mark.parametrize(
    ("shift", "message"),
    [
        ({"body_pos": {"leg": [0, 1]}}, r"write \[x, y, z\]"),
        ({"body_pos": {"leg": "x2"}}, r"write \[x, y, z\]"),
        ({"body_pos": {"thigh": [0, 0, -0.2]}}, "stays as it was"),
        ({"geom_fromto": {"leg_geom": [0, 0, 1, 0, 0, 1]}}, "same point"),
        ({"geom_fromto": {"floor": [0, 0, 0, 0, 0, 1]}}, "capsule or cylinder"),
    ],
)
def test_a_bad_place_is_refused(shift, message):
    with pytest.raises(carryover.InputError, match=message):
        carryover.make_env("Hopper-v5", shift=shift)


def test_the_study_has_all_80_tasks_and_each_has_an_effect():
    tasks = load_study(Path(__file__).parents[2] / "params/odrl.yaml")[0].transfer.tasks
    assert tasks.keys() == ODRL_TASKS.keys() and len(tasks) == 80
    assert {(t.source_steps, t.target_steps) for t in tasks.values()} == {(1_000_000, 100_000)}
    for found in inspect_tasks(tasks.values()):
        assert found.is_live
        assert all(warning.startswith("`geom_friction`") for warning in found.warnings)


@pytest.mark.filterwarnings("ignore:.*(infinity|unwrapped version)")
@pytest.mark.parametrize("name", [name for name in ODRL_TASKS if re.search("morph.*hard", name)])
def test_a_task_passes_gymnasiums_check(name):
    check_env(gymnasium.make(f"carryover:carryover/{name}-v0"), skip_render_check=True)


def test_reference_returns_go_by_physics_and_not_by_label(write):
    study = """
    transfer:
      methods: [scratch]
      tasks:
        mine: {robot: HalfCheetah-v5, shift: {gravity: x0.1}}
        odrl-ant-gravity-0.5: {shift: {gravity: x2}}
        odrl-hopper-gravity-0.5: {shift: {gravity: x3}}
        odrl-hopper-gravity-2.0: {kwargs: {healthy_reward: 0}}
        odrl-walker2d-morph-leg-hard:
    """
    tasks = load_study(write(study))[0].transfer.tasks
    assert [reference_returns(task) for task in tasks.values()] == [
        (-280.178953, 2466.85),
        (-325.6, 6705.12),
        None,
        None,
        (10.079455055289959, 4592.3),
    ]
    assert all(reference_returns(builtin_task(name)) for name in ODRL_TASKS)
