"""`carryover.Robot`, and models as their makers ship them."""

import json
from pathlib import Path

import mujoco
import numpy as np
import onnx
import pytest

import carryover
from carryover.inputs.hardware import Hardware
from carryover.simulation.batched import BatchedEngine
from carryover.simulation.loading import load_spec, timestep_for
from carryover.simulation.simulator import simulate
from carryover.study.load import load_study

MODEL = """
<mujoco>
  <asset><mesh file="absent.obj"/><texture name="skin" type="2d" file="absent.png"/>
    <material name="paint" texture="skin"/></asset>
  <worldbody><body name="base" pos="0 0 1"><freejoint/>
    <inertial pos="0 0 0" mass="2" diaginertia=".1 .1 .1"/>
    <geom type="mesh" mesh="absent" contype="0" conaffinity="0" material="paint"/>
    <body name="arm"><joint name="elbow" axis="0 1 0" range="-90 90" damping="0.1"/>
      <geom type="capsule" fromto="0 0 0 0 0 -0.3" size="0.02"/></body>
  </body></worldbody>
  <actuator><motor joint="elbow" gear="2" ctrlrange="-3 3"/></actuator>
  <keyframe><key qpos="0 0 1 1 0 0 0 0.2"/></keyframe>
</mujoco>
"""
CODE = """
import numpy as np
import carryover

class Arm(carryover.Robot):
    model, period, time_limit, base, goal = "models/arm.xml", 0.025, 12, "fixed", 0.5
    actuators = {"kind": "servo", "kp": 8, "kd": 0.2}

    def observe(self, state):
        return {"cosine": np.cos(state.qpos[:, 0]), "speed": state.qvel}

    def reward(self, before, actions, after):
        return -abs(after.qpos[:, 0] - self.goal)
"""
STUDY = """
seeds: 1
transfer:
  source_steps: 64
  target_steps: 64
  ppo: {environments: 2, hidden: [8]}
  evaluation: {points: 1, episodes: 1}
  tasks:
    mine: {robot: "arm:Arm", shift: {length: {arm: x1.5}}, kwargs: {goal: 0.7}}
  methods: [scratch]
"""


@pytest.fixture
def study(write):
    write(MODEL, "models/arm.xml"), write(CODE, "arm.py")
    return write(STUDY)


def test_it_steps_on_the_batched_simulator_as_plain_mujoco_does(study, write):
    write(STUDY.replace("length: {arm: x1.5}", "total_mass: x2"))
    robots = simulate(
        load_study(study)[0].transfer.tasks["mine"].target_robot, 3, np.random.default_rng(0)
    )
    assert type(robots.engine) is BatchedEngine
    plain = mujoco.MjModel.from_xml_string("""
    <mujoco><option timestep="0.0025" integrator="implicitfast"/><worldbody><body>
      <joint name="j" axis="0 1 0" range="-90 90" damping="0.1"/>
      <geom type="capsule" fromto="0 0 0 0 0 -0.3" size="0.02" density="2000"/></body></worldbody>
      <actuator><position joint="j" kp="8" kv="0.2" forcerange="-6 6"/></actuator></mujoco>""")
    data = mujoco.MjData(plain)
    data.qpos, data.qvel = robots.states[2]
    for time in range(12):
        data.ctrl = np.sin(time)
        mujoco.mj_step(plain, data, nstep=10)
        step = robots.step(np.array([[0], [1], data.ctrl]))
        expected = [np.cos(data.qpos[0]), data.qvel[0], -abs(data.qpos[0] - 0.7)]
        np.testing.assert_allclose(
            [*step.next_observations[2], step.rewards[2]], expected, atol=1e-6
        )
    assert step.truncated.all()


def test_its_policy_is_exported_with_its_interface_and_no_code(study, command, write):
    folder = command("train", study, "--task", "mine", "--method", "scratch").out.strip()
    write(MODEL.replace("0.1", "0.2"), "models/arm.xml")
    assert "models/arm.xml" in command("run", study, "--dry-run").out
    Path("arm.py").unlink()
    assert command("export", folder, "--output", "p.onnx").status == 0
    told = {each.key: json.loads(each.value) for each in onnx.load("p.onnx").metadata_props}
    assert told["observation_names"] == ["cosine", "qvel.elbow"]
    assert (told["joint_names"], told["control_period"]) == (["elbow"], 0.025)
    assert (told["kp"], told["kd"], told["action_scale"]) == ([8], [0.2], [1])
    assert told["action_high"] == pytest.approx([np.pi / 2])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("after.qpos[:, 0] -", "after.qpos[0] -", "`reward` gives the shape (1,)"),
        ("after.qpos[:, 0] -", "after.qpos[:, 0] - actions.sum() -", "in a batch than alone"),
        ("np.cos", "np.cosine", "`observe` fails on a batch"),
        ("0.025", "25", "set `period`"),
        ("models/", "", "there is no model file"),
        ('"kp": 8, ', "", "a servo needs `kp`"),
        ("goal =", "gaol =", "Did you mean 'gaol'"),
    ],
)
def test_a_mistake_in_it_is_named(study, command, write, old, new, message):
    write(CODE.replace(old, new), "arm.py")
    done = command("check", study)
    assert (done.status, message in done.err) == (2, True), done.err


def test_init_writes_one_that_runs(write, command):
    model = write(MODEL.replace(' ctrlrange="-3 3"', "").replace("elbow", "a&#10;$b"), 'a "b.xml')
    assert command("init", "new", "--robot", model).status == 0
    done = command("check", "new/study.yaml")
    assert (done.status, "total_mass" in done.out) == (0, True), done.err
    assert command("init", "other", "--robot", "none.urdf").status == 2
    assert not Path("other").exists()


def test_it_is_a_gymnasium_environment(study):
    env = carryover.make_env("arm:Arm", shift={"total_mass": "x2"})
    assert env.reset(seed=0)[0].shape == env.observation_space.shape == (2,)
    assert [env.step([0.1])[3] for _ in range(12)] == [False] * 11 + [True]


def test_an_absent_mesh_that_matters_is_refused(write):
    with pytest.raises(carryover.InputError, match="collision mesh 'absent' is missing"):
        load_spec(write(MODEL.replace('contype="0"', ""), "m.xml"), Hardware())


@pytest.mark.parametrize("period", [0.001, 0.005, 0.0208, 0.025, 1 / 30, 0.05])
def test_the_timestep_divides_the_period(period):
    step = timestep_for(period, 0.002)
    assert (period / step, step <= 0.0026) == (pytest.approx(round(period / step)), True)


@pytest.mark.parametrize("seed", range(12))
def test_a_replaced_actuator_is_as_strong_as_the_old_ones_under_all_their_limits(write, seed):
    rng = np.random.default_rng(seed)

    def limit(name, chance=0.6):
        ends = rng.uniform(1, 9, 2) * [-1, 1]
        return f'{name}="{ends[0]} {ends[1]}"' if rng.random() < chance else ""

    motor = f"motor {limit('ctrlrange', 1)} {limit('forcerange')}"
    servo = f"position {limit('forcerange', 1)}"
    actuators = "".join(
        f'<{kind} joint="j" gear="{rng.choice([-2, 0.5, 3])}"/>'
        for kind in rng.permutation([motor, servo])[: 1 + seed % 2]
    )
    text = f"""<mujoco><worldbody><body><joint name="j" {limit("actuatorfrcrange")}/>
      <geom size="1"/></body></worldbody><actuator>{actuators}</actuator></mujoco>"""
    plain = mujoco.MjModel.from_xml_string(text)
    data, torques = mujoco.MjData(plain), []
    for sign in (-1, 1):
        data.ctrl = 1e6 * sign * np.sign(plain.actuator_gear[:, 0])
        mujoco.mj_forward(plain, data)
        torques.append(data.qfrc_actuator[0])
    model = load_spec(write(text, "m.xml"), Hardware(actuators={"kind": "motor"})).compile()
    assert model.actuator_ctrlrange[0] == pytest.approx(torques)


def test_a_keyframe_keeps_its_joints_when_the_base_is_clamped_or_released(write):
    text = MODEL.replace("<key ", '<key qvel="1 2 3 4 5 6 0.7" ')
    clamped = load_spec(write(text, "m.xml"), Hardware(base="fixed"))
    model = clamped.compile()
    assert (model.key_qpos.tolist(), model.key_qvel.tolist()) == ([[0.2]], [[0.7]])
    model = load_spec(write(clamped.to_xml(), "m.xml"), Hardware(base="free")).compile()
    assert model.key_qpos.tolist() == [[0, 0, 1, 1, 0, 0, 0, 0.2]]


@pytest.mark.parametrize(("lag", "act"), [("", ""), ('timeconst="0.3"', 'act="-0.8"')])
def test_an_episode_starts_from_all_of_the_keyframe(study, write, lag, act):
    text = f"""<mujoco><option timestep="0.0025"/><worldbody><body><joint name="j"/>
      <geom size="0.1"/></body></worldbody>
      <actuator><position joint="j" kp="2" ctrlrange="-2 2" {lag}/></actuator>
      <keyframe><key qpos="0.4" qvel="-3" {act}/></keyframe></mujoco>"""
    write(text, "models/arm.xml"), write(STUDY.replace("length: {arm: x1.5}", ""))
    write(f"{CODE}    actuators = None\n    start = lambda self, rest, rng: rest\n", "arm.py")
    robot = load_study(study)[0].transfer.tasks["mine"].source_robot
    step = simulate(robot, 1, np.random.default_rng(0)).step(np.ones((1, 1)))
    plain = mujoco.MjModel.from_xml_string(text)
    mujoco.mj_resetDataKeyframe(plain, data := mujoco.MjData(plain), 0)
    data.ctrl = 1
    mujoco.mj_step(plain, data, 10)
    assert step.next_observations[0] == pytest.approx([np.cos(data.qpos[0]), data.qvel[0]])
