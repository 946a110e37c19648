"""Each kind of shift by its physical effect."""

import copy

import gymnasium
import mujoco
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import carryover
from carryover.shifts.settings import Robot, Shift
from carryover.simulation.checks.inspection import inspect_task
from carryover.simulation.environment import make
from carryover.study.builtin_tasks import BUILTIN_TASKS
from carryover.study.entries import builtin_task

CHEETAH, HOPPER, WALKER = "HalfCheetah-v5", "Hopper-v5", "Walker2d-v5"


def physics(robot, **shift):
    model = make(Robot(name=robot, shifts=[Shift(**shift)])).unwrapped.model
    return model, mujoco.MjData(model)


def inertia(robot, **shift):
    """The joint-space inertia matrix, without the motors' armature."""
    model, data = physics(robot, **shift)
    mujoco.mj_forward(model, data)
    columns = np.zeros((model.nv, model.nv))
    for unit, column in zip(np.eye(model.nv), columns, strict=True):
        mujoco.mj_mulM(model, data, column, unit)
    return columns - np.diag(model.dof_armature)


def braking(robot, **shift):
    """The mean deceleration of a robot that lies on the floor and slides from 4 m/s to 1.5."""
    model, data = physics(robot, **shift)
    data.qpos[1:3] = (-0.6, np.pi) if robot == CHEETAH else (0.3, -np.pi / 2)
    mujoco.mj_step(model, data, nstep=int(3 / model.opt.timestep))
    data.time, data.qvel[0], speed = 0, 4.0, 4.0
    while speed > 1.5:
        mujoco.mj_step(model, data)
        mujoco.mj_subtreeVel(model, data)
        speed = data.subtree_linvel[1, 0]
    return 2.5 / data.time


@pytest.mark.parametrize(("amount", "gravity"), [(-1.62, 1.62), ("x2", 19.62)])
def test_gravity_sets_the_fall_time(amount, gravity):
    model, data = physics(HOPPER, gravity=amount)
    data.qpos[1] = 11
    while data.qpos[1] > 10:
        mujoco.mj_step(model, data)
    assert data.time == pytest.approx(np.sqrt(2 / gravity), abs=0.003)


@pytest.mark.parametrize(
    ("robot", "shift", "factor"),
    [
        (CHEETAH, {"total_mass": 35}, 2.5),
        (CHEETAH, {"density": "x3"}, 3),
        (WALKER, {"density": 1500}, 1.5),
        (HOPPER, {"mass": "x0.5"}, 0.5),
    ],
)
def test_mass_shifts_scale_all_inertia(robot, shift, factor):
    np.testing.assert_allclose(inertia(robot, **shift), factor * inertia(robot), atol=1e-9)


def test_a_heavier_body_takes_no_mass_from_the_others():
    plain, heavy = (physics(CHEETAH, density={"torso": x})[0].body_mass for x in ("x1", "x3"))
    np.testing.assert_allclose(heavy[1:] / plain[1:], [3, 1, 1, 1, 1, 1, 1])


def test_density_then_mass_then_total_mass():
    model, _ = physics(HOPPER, total_mass=10, mass={"torso": 1, "thigh": 2}, density=500)
    assert model.body_mass.sum() == pytest.approx(10)
    assert model.body("thigh").mass / model.body("torso").mass == pytest.approx(2)
    assert model.body_subtreemass[1] == pytest.approx(10)


def test_damping_and_gear_set_a_joints_torques():
    model, data = physics(
        CHEETAH, damping={"bfoot": 1.5}, gear={"f*": 0, "ffoot": "x2", "*": "x0.5"}
    )
    data.qvel[:], data.ctrl[:] = 2.0, 1.0
    mujoco.mj_forward(model, data)
    assert data.qfrc_passive[3:] == pytest.approx([-12, -9, -3, -9, -6, -3])
    assert data.qfrc_actuator[3:] == pytest.approx([60, 45, 30, 0, 0, 60])
    assert physics(HOPPER, gear={"leg_joint": 50})[0].actuator_gear[:, 0].tolist() == [200, 50, 200]


@pytest.mark.parametrize(
    ("robot", "shift", "friction"),
    [
        (CHEETAH, {"contact_friction": 0.1}, 0.1),
        (CHEETAH, {"geom_friction": {"floor": 0.1}}, 0.4),
        (CHEETAH, {"geom_friction": 0.2}, 0.2),
        (HOPPER, {"contact_friction": 0.2}, 0.2),
    ],
)
def test_friction_sets_the_braking(robot, shift, friction):
    assert braking(robot, **shift) == pytest.approx(friction * 9.81, rel=0.1)


def test_contact_friction_of_one_foot_leaves_the_other():
    model, data = physics(WALKER, contact_friction={"foot_geom": 0.1})
    data.qpos[1] -= 0.05
    mujoco.mj_forward(model, data)
    acting = {model.geom(c.geom[1]).name: c.friction[0] for c in data.contact}
    assert acting == {"foot_geom": 0.1, "foot_left_geom": 1.9}


@pytest.mark.parametrize("robot", [HOPPER, WALKER])
def test_a_longer_leg_stands_taller_and_weighs_more(robot):
    (short, low), (long, high) = physics(robot), physics(robot, length={"leg*": 0.75})
    for model, data in ((short, low), (long, high)):
        mujoco.mj_forward(model, data)
    for joint, rise in (("thigh_joint", 0.25), ("leg_joint", 0.25), ("foot_joint", 0)):
        moved = high.joint(joint).xanchor - low.joint(joint).xanchor
        assert moved == pytest.approx([0, 0, rise], abs=1e-9)
    added = 1000 * np.pi * 0.04**2 * 0.25
    assert long.body("leg").mass - short.body("leg").mass == pytest.approx(added)
    assert long.body("thigh").mass == pytest.approx(short.body("thigh").mass)


@pytest.mark.parametrize("robot", [CHEETAH, HOPPER, "Ant-v5"])
def test_recompiling_for_a_length_keeps_earlier_shifts(robot):
    joints = {"damping": "x2", "armature": 0.3, "stiffness": 2, "friction_loss": 1, "gear": "x2"}
    first = Shift(total_mass=30, gravity=-5, contact_friction=0.3, joint_range="x0.5", **joints)
    plain, again = (
        make(Robot(name=robot, shifts=shifts)).unwrapped.model
        for shifts in ([first], [first, Shift(length="x1")])
    )
    for field in dir(plain):
        if field.startswith(("body_", "dof_", "jnt_", "actuator_", "pair_", "geom_", "qpos")):
            np.testing.assert_allclose(getattr(again, field), getattr(plain, field), atol=1e-9)
    assert again.opt.gravity[2] == -5


def test_a_shift_survives_resets_and_copies_without_compounding(write):
    env = gymnasium.make("carryover:carryover/fat-cheetah-v0")
    for each in (env, copy.deepcopy(env), gymnasium.make(env.spec)):
        for seed in range(2):
            each.reset(seed=seed)
            assert each.unwrapped.model.body_mass.sum() == pytest.approx(35)
    scaled = carryover.make_env(HOPPER, shift={"gravity": "x2"})
    for each in (copy.copy(scaled), scaled, copy.deepcopy(scaled), gymnasium.make(scaled.spec)):
        assert each.unwrapped.model.opt.gravity[2] == pytest.approx(-19.62)


@pytest.mark.filterwarnings("ignore:.*(infinity|unwrapped version)")
@pytest.mark.parametrize("task", [name for name in BUILTIN_TASKS if not name.startswith("odrl")])
def test_builtin_tasks_pass_gymnasiums_check(task, write, tmp_path, capfd):
    envs = carryover.make_env(task), gymnasium.make(f"carryover/{task}-v0")
    assert not list(tmp_path.iterdir())
    assert "settotalmass" not in "".join(capfd.readouterr())
    for env in envs:
        check_env(env, skip_render_check=True)
        assert env.spec.max_episode_steps == 1000


def test_table_ones_hopper_shift_is_refused():
    with pytest.raises(carryover.InputError, match=r"no effect.*larger.*contact_friction"):
        carryover.make_env(HOPPER, shift={"geom_friction": {"floor": 2}})


def test_inert_parts_of_a_live_shift_are_named():
    (cheetah,) = inspect_task(builtin_task("fat-cheetah")).warnings
    walker, softness = inspect_task(builtin_task("fat-walker")).warnings
    assert "'floor' (0.4 to 0.1) has no effect" in cheetah
    assert "'foot_geom' (0.9 to 0.45) acts as 0.7" in walker
    # μ²(1 + μ²) goes from 16.6 at 1.9 to 2 at 1.
    assert "under 'foot_left_geom' it is 8.32 times harder" in softness
    assert not inspect_task(builtin_task("icy-cheetah")).warnings


def test_parts_that_undo_each_other_are_refused():
    with pytest.raises(carryover.InputError, match="changes nothing"):
        carryover.make_env(CHEETAH, shift={"mass": "x3", "total_mass": 14})
