"""A URDF means what its maker meant. The references are closed forms and plain MuJoCo."""

import mujoco
import numpy as np
import pytest

import carryover
from carryover.inputs.hardware import Hardware
from carryover.inputs.mjcf import model_files
from carryover.shifts.applying import apply_shifts
from carryover.shifts.settings import Shift
from carryover.simulation.loading import load_spec
from carryover.simulation.urdf import notes_on

BOX = '<collision><origin xyz="{}"/><geometry><box size=".2 .2 .2"/></geometry></collision>'
MESH = '<collision><geometry><mesh filename="package://arm/meshes/{}"/></geometry></collision>'


def link(name, mass=None, moments=(0.1, 0.1, 0.1), at="0 0 0", more=""):
    inertia = '<inertia ixx="{}" iyy="{}" izz="{}" ixy="0" ixz="0" iyz="0"/>'.format(*moments)
    inertial = f'<inertial><origin xyz="{at}"/><mass value="{mass}"/>{inertia}</inertial>'
    return f'<link name="{name}">{inertial if mass else ""}{more}</link>'


def joint(parent, child, kind="continuous", limit="", axis="0 0 1", at="0 0 0", more=""):
    return (
        f'<joint name="to_{child}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{at}"/><axis xyz="{axis}"/><limit {limit}/>{more}</joint>'
    )


@pytest.fixture
def load(write):
    def load(*elements, **hardware):
        path = write(f'<robot name="r">{"".join(elements)}</robot>', "arm/urdf/r.urdf")
        return load_spec(path, Hardware.model_validate(hardware)).compile()

    return load


def driven(model, controls, seconds):
    mujoco.mj_resetDataKeyframe(model, data := mujoco.MjData(model), 0)
    data.ctrl = controls
    mujoco.mj_step(model, data, round(seconds / model.opt.timestep))
    return data


def test_links_weigh_what_they_state_and_fixed_ones_keep_their_names(load):
    model = load(
        *(link("base"), link("cart", 2), link("cover", more=BOX.format("0 0 0")), link("tool", 1)),
        joint("base", "cart", "prismatic", 'lower="-9" upper="9"', "1 0 0"),
        *(joint("cart", "cover", "fixed"), joint("cover", "tool", "fixed", at="0 0 0.4")),
    )
    data = driven(model, 6, 0.5)
    assert data.qvel[0] == pytest.approx(6 / 3 * 0.5)
    assert (model.body("tool").mass, data.body("tool").xpos[2]) == (1, 0.4)


def test_a_joint_that_moves_no_mass_is_refused(load):
    with pytest.raises(carryover.InputError, match="'to_flag' moves no mass"):
        load(link("base", 1), link("flag", more=BOX.format("0 0 0")), joint("base", "flag"))


@pytest.mark.parametrize(
    "moments", [(0, 0, 0), (0, 0, 0.05), (0.05, 0, 0.05), (1, 0.01, 0.02), (1, 0.02, 0.01)]
)
def test_an_impossible_inertia_keeps_its_moment_about_the_joint(load, moments):
    model = load(link("base"), link("rod", 2, moments, "0.5 0 0"), joint("base", "rod"))
    assert 0.1 / driven(model, 1, 0.1).qvel[0] == pytest.approx(moments[2] + 2 * 0.5**2, rel=1e-3)


def test_joined_links_pass_through_each_other_and_others_do_not(load):
    """The foot is fixed to the base, and a bare link joins the hand to the arm."""
    model = load(
        *(link("base"), link("foot", more=BOX.format("0 .3 0")), link("bare")),
        *(link("arm", 1, more=BOX.format(".3 0 0")), link("hand", 1, more=BOX.format("0 -.3 0"))),
        *(joint("base", "foot", "fixed"), joint("base", "arm")),
        *(joint("arm", "bare"), joint("bare", "hand")),
    )
    data, touching = mujoco.MjData(model), set()
    for data.qpos in np.random.default_rng(0).uniform(-3, 3, (200, 3)):
        mujoco.mj_forward(model, data)
        for bodies in model.geom_bodyid[data.contact.geom]:
            touching.add(frozenset(model.body(body).name for body in bodies))
    assert touching == {frozenset(["foot", "hand"])}


@pytest.mark.parametrize("inertia", [1e-5, 0.1])
@pytest.mark.parametrize(
    ("limit", "end"), [('lower="-4.7" upper="4.7"', 4.7), ('upper="7"', 7), ('lower="-1"', 0)]
)
def test_a_joint_stops_at_its_limit_under_full_effort(load, limit, end, inertia):
    hinge = joint("base", "rod", "revolute", f'{limit} effort="3"')
    model = load(link("base"), link("rod", 1, [inertia] * 3), hinge)
    assert model.actuator_ctrlrange.tolist() == [[-3, 3]]
    assert driven(model, 3, 2).qpos[0] == pytest.approx(end, abs=0.015)


def test_half_turns_are_limits_unless_every_joint_has_them(load):
    def limited(reach):
        return load(
            *(link("base"), link("a", 1), link("b", 1)),
            joint("base", "a", "revolute", 'lower="-3.1416" upper="3.1416"'),
            joint("a", "b", "revolute", f'lower="-{reach}" upper="{reach}"'),
        ).jnt_limited.tolist()

    assert (limited(2), limited(3.14159)) == ([True, True], [False, False])


def test_a_light_finger_follows_its_leader_from_a_rest_inside_the_limits(load):
    mimic = '<mimic joint="to_left" multiplier="-2" offset="0.01"/>'
    model = load(
        *(link("palm"), link("left", 0.02), link("right", 0.02)),
        joint("palm", "right", "prismatic", 'lower="-0.05" upper="0" effort="50"', more=mimic),
        joint("palm", "left", "prismatic", 'lower="0.01" upper="0.08" effort="50"'),
    )
    assert (model.nu, model.actuator(0).name) == (1, "to_left")
    assert model.key_qpos[0] == pytest.approx([-0.01, 0.01])
    assert driven(model, 50, 0.5).qpos == pytest.approx([-0.05, 0.03], abs=0.002)


def test_meshes_are_found_in_the_package_and_absent_ones_are_named(load, write):
    corners = "".join(f"vertex {x} {y} {z}\n" for x, y, z in np.vstack([np.eye(3), np.zeros(3)]))
    found = write(f"solid corner\n{corners}endsolid", "arm/meshes/found.stl")
    robot = (link("base", 1, more=MESH.format("lost.stl")), joint("base", "rod"))
    robot += (link("rod", 1, more=MESH.format("found.stl")),)
    model = load(*robot)
    assert (model.ngeom, model.mesh_vertnum.tolist()) == (1, [4])
    assert ["'lost.stl'" in note for note in notes_on(model)] == [True]
    assert model_files(found.parents[1] / "urdf/r.urdf")[1] == [found]
    with pytest.raises(carryover.InputError, match=r"lost\.stl' is missing"):
        load(*robot, base="free")


@pytest.mark.parametrize(("inertia", "effort"), [(0.1, 3), (0.02, 8), (1, 0)])
def test_a_speed_limit_holds_in_the_written_file_and_changes_nothing_below_it(
    write, inertia, effort
):
    hinge = joint("base", "wheel", limit=f'effort="{effort}" velocity="4"')
    text = f'<robot name="r">{link("base")}{link("wheel", 1, [inertia] * 3)}{hinge}</robot>'
    model = mujoco.MjModel.from_xml_string(load_spec(write(text, "r.urdf"), Hardware()).to_xml())
    torque = effort or 10
    for sign in (-1, 1):
        assert driven(model, sign * inertia * 3.9, 1).qvel[0] == pytest.approx(sign * 3.9)
        assert 4 < sign * driven(model, sign * torque, 2).qvel[0] < 4.21
    assert (model.nu, notes_on(model)) == (1, [])


def test_a_light_gripper_keeps_the_speed_limits_of_both_fingers(load):
    limit, mimic = (
        'lower="-1" upper="1" effort="9" velocity="{}"',
        '<mimic joint="to_a" multiplier="2"/>',
    )
    robot = (link("palm"), link("a", 0.02, [1e-5] * 3), link("b", 0.02, [1e-5] * 3))
    robot += (joint("palm", "a", "revolute", limit.format(2)),)
    robot += (joint("palm", "b", "revolute", limit.format(1), more=mimic),)
    servo = {"kind": "servo", "kp": 2, "kd": 0.2}
    assert driven(load(*robot, actuators=servo), 1, 0.5).qvel == pytest.approx([0.5, 1], rel=0.05)
    faster = load(*robot, actuators=servo | {"speed_limit": 1.5})
    assert driven(faster, 1, 0.2).qvel == pytest.approx([1.5, 3], rel=0.05)
    assert ["these joints reach: 'to_a'" in n for n in notes_on(load(*robot))] == [True]


LIGHT_ARM = """
import carryover

class Arm(carryover.Robot):
    model, period, actuators = "arm/urdf/r.urdf", 0.02, %s

    def reward(self, before, actions, after):
        return after.qpos[:, 0]
"""


@pytest.mark.parametrize("actuators", [{"kind": "motor"}, {"kind": "servo", "kp": 500, "kd": 50}])
def test_light_links_keep_their_speed_limits_and_heavy_ones_get_no_rotor(
    load, write, monkeypatch, actuators
):
    limit = 'effort="30" velocity="1.5"'
    bare = load(
        *(link("base"), link("heavy", 9, [2] * 3), link("light", 0.3, [2e-4] * 3)),
        *(joint("base", "heavy", limit=limit), joint("heavy", "light", limit=limit, axis="1 0 0")),
        actuators=actuators,
    )
    name = f"light_{actuators['kind']}"
    monkeypatch.syspath_prepend(write(LIGHT_ARM % actuators, f"{name}.py").parent)
    model = carryover.make_env(f"{name}:Arm").unwrapped.model

    def fastest(model):
        data, rng, speeds = mujoco.MjData(model), np.random.default_rng(1), []
        for step in range(2000):
            if not step % 8:
                data.ctrl = rng.uniform(*model.actuator_ctrlrange.T)
            mujoco.mj_step(model, data)
            speeds.append(abs(data.qvel))
        return np.max(speeds)

    assert 1.5 < fastest(model) < 1.3 * 1.5 < 20 < fastest(bare)
    assert model.dof_armature == pytest.approx([0, 30 * 4 * 0.0025 / 1.5])
    assert ["`armature` 'to_light': 0.2." in note for note in notes_on(model)] == [True]


@pytest.mark.parametrize(("true_limit", "is_lifted"), [(2, False), (99, True)])
def test_a_fit_keeps_a_speed_limit_unless_its_log_exceeds_it(
    load, command, monkeypatch, true_limit, is_lifted
):
    monkeypatch.setattr("carryover.fitting.figure.motion_png", lambda *_: b"")

    def wheel(limit, damping):
        more = f'<dynamics damping="{damping}"/>'
        hinge = joint("base", "wheel", limit=f'effort="1" velocity="{limit}"', more=more)
        return load(link("base"), link("wheel", 1), hinge)

    data, rows = mujoco.MjData(real := wheel(true_limit, 0.05)), []
    for row in range(300):
        data.ctrl = np.sin(row / 15)
        rows.append([data.time, data.qpos[0], data.qvel[0], data.ctrl[0]])
        mujoco.mj_step(real, data, 8)
    np.savetxt("log.csv", rows, delimiter=",", header="time,qpos_0,qvel_0,action_0", comments="")
    wheel(2, 0.02)
    done = command("fit", "log.csv", "--xml-file", "arm/urdf/r.urdf", "--output", "fit")
    assert ("speed_limit.to_wheel" in done.out) == is_lifted, done.err
    assert ("the fit lifts that limit" in " ".join(done.err.split())) == is_lifted
    fitted = mujoco.MjModel.from_xml_path("fit/robot.xml")
    assert driven(fitted, 0.5, 2).qvel == pytest.approx(driven(real, 0.5, 2).qvel, rel=1e-3)
    assert driven(fitted, 1, 20).qvel < 1.6 * abs(np.array(rows)[:, 2]).max()


def test_a_shift_names_a_tool_and_says_what_a_bare_frame_lacks(load):
    model = load(
        *(link("base"), link("arm", 2), link("tool", 1), link("tip"), joint("base", "arm")),
        *(joint("arm", "tool", "fixed", at="1 0 0"), joint("tool", "tip", "fixed")),
    )
    loaded = apply_shifts(model, "", [Shift(mass={"tool": "x3"})])
    assert 0.1 / driven(loaded, 1, 0.1).qvel[0] == pytest.approx(0.1 + 3 * (0.1 + 1))
    with pytest.raises(carryover.InputError, match="'tip' has no mass"):
        apply_shifts(model, "", [Shift(mass={"tip": 1})])
