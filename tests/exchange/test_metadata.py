"""Each statement of an exported policy's metadata, held to Gymnasium's own step or plain MuJoCo."""

import json
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import onnxruntime
import pytest

from carryover.shifts.settings import Fitted, Robot, Shift
from carryover.shifts.speed import speed_limits
from carryover.simulation.interface import interface_of
from carryover.simulation.simulator import make_engine
from carryover.study.load import load_study

pytestmark = pytest.mark.filterwarnings("ignore")

MODEL = """
<mujoco><option gravity="0 0 0" actuatorgroupdisable="3"/>
  <default><general ctrlrange="-2 2"/></default>
  <worldbody><body><joint name="turn" armature="0.5" %s/><geom size="0.1"/></body></worldbody>
  <tendon><fixed name="cable"><joint joint="turn" coef="3"/></fixed></tendon>
  <actuator>%s</actuator>
</mujoco>
"""
CODE = """
import gymnasium
import numpy as np
from gymnasium import wrappers as w
from gymnasium.envs.mujoco import MujocoEnv
import carryover

class Wheel(MujocoEnv):
    metadata = {"render_modes": []}

    def __init__(self, path):
        super().__init__(path, 1, gymnasium.spaces.Box(-np.inf, np.inf, (2,), float))

    def reset_model(self):
        self.set_state(*self.np_random.uniform(-0.1, 0.1, (2, 1)))
        return self.state_vector()

    def step(self, action):
        self.do_simulation(action, 1)
        return self.state_vector(), 0.0, False, False, {}

class Worn(gymnasium.Wrapper):
    def reset(self, **kwargs):
        started = self.env.reset(**kwargs)
        self.unwrapped.model.actuator_gear[0, 0] = self.np_random.uniform(1, 2)
        return started

def acting(change):
    return lambda env: w.TransformAction(env, change, None)

def seeing(change):
    return lambda env: w.TransformObservation(env, change, None)

WRAPPERS = {
    "none": lambda env: env,
    "narrowed": lambda env: w.RescaleAction(env, -0.5, 0.5),
    "lopsided": lambda env: w.RescaleAction(env, 0.0, 1.0),
    "reversed": acting(lambda action: -action),
    "widened": acting(lambda action: 3 * action),
    "squashed": acting(np.tanh),
    "cut near its end": acting(lambda action: np.minimum(action, 1.99)),
    "sticky": lambda env: w.StickyAction(env, 0.05),
    "repeated": lambda env: w.RepeatAction(env, 3),
    "worn": Worn,
    "single precision": lambda env: w.DtypeObservation(env, np.float32),
    "clipped far out": seeing(lambda seen: np.minimum(seen, [np.inf, 500])),
    "wrapped": seeing(lambda seen: np.where(abs(seen) > [np.pi, np.inf], seen % np.pi, seen)),
    "dead zone": seeing(lambda seen: np.where(abs(seen) < [0, 0.02], 0, seen)),
    "late": lambda env: w.DelayObservation(env, 1),
}
gymnasium.register("Wheel-v0", lambda path, wrapper: WRAPPERS[wrapper](Wheel(path)),
    max_episode_steps=20)

class Named(carryover.Robot):
    model, period = "wheel.xml", 0.01

    def observe(self, state):
        return {"qvel.turn": 2 * state.qvel, "pace": state.qvel.clip(-40, 40), "at": state.qpos}

    def reward(self, before, actions, after):
        return after.qpos[:, 0]
"""
MOTOR = '<motor joint="turn" gear="-4"/>'
SERVO = '<position joint="turn" kp="5" kv="0.5" gear="2" forcerange="-9 7"/>'


@pytest.fixture
def described(write):
    def describe(actuator=MOTOR, wrapper="none", joint="", name="Wheel-v0"):
        path = write(MODEL % (joint, actuator), "wheel.xml")
        kwargs = {"path": str(path.resolve()), "wrapper": wrapper} if "-" in name else {}
        task = {"robot": f"wheels:{name}", "kwargs": kwargs, "shift": {}}
        study = write(json.dumps({"transfer": {"methods": ["scratch"], "tasks": {"t": task}}}))
        robot = load_study(study)[0].transfer.tasks["t"].robot
        robot.registered_by.module()
        return interface_of(robot), kwargs

    write(CODE, "wheels.py")
    yield describe
    gymnasium.registry.pop("Wheel-v0", None)


def torques(about, action, position, velocity):
    """By the manual's rules."""
    command = action * about["action_scale"] + about["action_offset"]
    command = command.clip(about["command_low"], about["command_high"])
    laws = {
        "motor": command,
        "servo": about["kp"] * (command - position) - about["kd"] * velocity,
        "velocity": about["kd"] * (command - velocity),
    }
    kinds = [kind.removeprefix("mapped_") for kind in about["action_kinds"]]
    low, high = (np.array(about[key], float) for key in ("torque_low", "torque_high"))
    return np.fmin(np.fmax([laws[kind][i] for i, kind in enumerate(kinds)], low), high)


@pytest.mark.parametrize(
    ("actuator", "wrapper", "joint", "kind"),
    [
        (MOTOR, "none", "", "motor"),
        (MOTOR, "narrowed", "", "motor"),
        (MOTOR, "reversed", "", "motor"),
        (MOTOR, "lopsided", "", "mapped_motor"),
        (MOTOR, "widened", "", "mapped_motor"),
        (MOTOR, "none", 'actuatorfrcrange="-5 6"', "mapped_motor"),
        ('<motor jointinparent="turn" forcerange="-1 3"/>', "none", "", "mapped_motor"),
        (SERVO, "none", "", "servo"),
        (SERVO, "narrowed", 'actuatorfrcrange="-5 60"', "servo"),
        (SERVO, "lopsided", "", "mapped_servo"),
        ('<general joint="turn" biastype="affine" biasprm="1 -4 0"/>', "none", "", "mapped_servo"),
        ('<velocity joint="turn" kv="3" gear="-2"/>', "narrowed", "", "velocity"),
    ],
)
def test_a_command_gives_the_torque_that_mujoco_applies(described, actuator, wrapper, joint, kind):
    about, kwargs = described(actuator, wrapper, joint)
    assert (about["action_kinds"], about["action_names"]) == ([kind], ["turn"])
    env, rng = gymnasium.make("Wheel-v0", **kwargs), np.random.default_rng(1)
    for action in np.linspace(about["action_low"], about["action_high"], 40):
        env.reset(seed=0)
        env.unwrapped.set_state(*(state := rng.normal(0, 3, (2, 1))))
        env.step(action)
        expected = env.unwrapped.data.qfrc_actuator
        np.testing.assert_allclose(torques(about, action, *state), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("actuator", "wrapper"),
    [
        *((MOTOR, wrapper) for wrapper in ("squashed", "cut near its end", "sticky", "worn")),
        ('<motor tendon="cable"/>', "none"),
        ('<motor joint="turn" group="3"/>', "none"),
        ('<motor joint="turn" delay="0.01" nsample="5"/>', "none"),
        ('<intvelocity joint="turn" actrange="-1 1"/>', "none"),
        ('<damper joint="turn" ctrlrange="0 1"/>', "none"),
        ('<cylinder joint="turn"/>', "none"),
        ('<muscle joint="turn" lengthrange="-1 1"/>', "none"),
        ('<dcmotor joint="turn" motorconst="1" resistance="1"/>', "none"),
    ],
)
def test_an_action_that_is_none_of_these_has_no_scale(described, actuator, wrapper):
    about = described(actuator, wrapper)[0]
    assert (about["action_kinds"], about["action_scale"], about["kp"]) == (
        ["other"],
        [None],
        [None],
    )


def test_a_repeated_action_has_a_longer_period(described):
    assert described(wrapper="repeated")[0]["control_period"] == 3 * 0.002


@pytest.mark.parametrize(
    ("wrapper", "names"),
    [
        ("single precision", ["qpos.turn", "qvel.turn"]),
        ("clipped far out", ["qpos.turn", "clip(qvel.turn, -inf, 500)"]),
        ("wrapped", ["observation.0", "qvel.turn"]),
        ("dead zone", ["qpos.turn", "observation.1"]),
        ("late", ["observation.0", "observation.1"]),
    ],
)
def test_an_entry_is_named_for_the_state_only_if_it_always_is_that(described, wrapper, names):
    assert described(wrapper=wrapper)[0]["observation_names"] == names


def test_a_users_names_are_kept_unless_they_pass_for_the_state(described):
    names = described(name="Named")[0]["observation_names"]
    assert names == ["observation.qvel.turn", "pace", "qpos.turn"]


def test_walkers_observation_is_built_from_its_names():
    names = interface_of(Robot(name="Walker2d-v5"))["observation_names"]
    env, rng, fastest = gymnasium.make("Walker2d-v5"), np.random.default_rng(0), 0
    env.reset(seed=0)
    for _ in range(50):
        seen, data = env.step(rng.uniform(-1, 1, 6))[0], env.unwrapped.data
        for name, value in zip(names, seen, strict=True):
            entry, *bounds = name.removeprefix("clip(").removesuffix(")").split(", ")
            true = getattr(data.joint(entry[5:]), entry[:4])[0]
            assert value == (np.clip(true, *map(float, bounds)) if bounds else true)
        fastest = max(fastest, abs(data.qvel).max())
    assert fastest > 10


LINK = """<link name="{0}"><inertial><origin xyz="0 0 -0.1"/><mass value="0.4"/>
  <inertia ixx="0.02" iyy="0.02" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>{4}</link>
<joint name="{0}_joint" type="revolute"><parent link="{1}"/><child link="{0}"/><axis xyz="0 1 0"/>
  <origin xyz="0 0 -0.2"/><limit lower="-2" upper="2.5" effort="{2}" velocity="{3}"/>{5}</joint>"""
ARM = """
import carryover

class Arm(carryover.Robot):
    model, period, time_limit, actuators = "arm.urdf", 1 / 30, 30, %s

    def start(self, rest, rng):
        return carryover.State(rest.qpos + 0.6, rest.qvel)

    def reward(self, before, actions, after):
        return after.qpos.sum(axis=1)
"""
STUDY = """
seeds: 1
transfer:
  target_steps: 64
  ppo: {environments: 2, hidden: [8], learning_rate: 0.03}
  evaluation: {points: 1, episodes: 1}
  tasks: {t: {robot: "urdf_arm:Arm", shift: {}}}
  methods: [scratch]
"""
SERVOS = {"kind": "servo", "kp": 6, "kd": 0.3}


@pytest.fixture
def exported(write, command):
    """The ONNX session, its metadata, and the return that carryover reported for the policy."""

    def export(actuators, *links, shift="{}"):
        write(f'<robot name="arm"><link name="base"/>{"".join(links)}</robot>', "arm.urdf")
        write(ARM % actuators, "urdf_arm.py")
        study = write(STUDY.replace("shift: {}", f"shift: {shift}"))
        folder = command("train", study, "--task", "t", "--method", "scratch").out.strip()
        assert command("export", folder, "--output", "p.onnx").status == 0
        policy = onnxruntime.InferenceSession("p.onnx")
        about = {k: json.loads(v) for k, v in policy.get_modelmeta().custom_metadata_map.items()}
        return policy, about, json.loads(Path(folder, "result.json").read_bytes())["final_return"]

    return export


def plain_return(model, policy, about, scale):
    data, total = mujoco.MjData(model), 0.0
    data.qpos += 0.6
    for _ in range(30):
        entries = (name.split(".") for name in about["observation_names"])
        seen = [getattr(data.joint(joint), field)[0] for field, joint in entries]
        data.ctrl = policy.run(["actions"], {"obs": np.float32([seen])})[0][0] * scale
        mujoco.mj_step(model, data, round(about["control_period"] / about["timestep"]))
        total += data.qpos.sum()
    return total


@pytest.mark.parametrize("actuators", [None, SERVOS])
def test_the_makers_urdf_and_the_metadata_give_the_return(exported, actuators):
    links = [("upper", "base", 2, 99, "", ""), ("lower", "upper", 1, 99, "", "")]
    policy, about, reported = exported(actuators, *(LINK.format(*link) for link in links))
    spec = mujoco.MjSpec.from_file("arm.urdf")
    spec.option.timestep = about["timestep"]
    spec.option.integrator = getattr(mujoco.mjtIntegrator, about["integrator"])
    for i, joint in enumerate(about["action_names"]):
        motor = spec.add_actuator(target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        if about["action_kinds"][i] == "servo":
            motor.set_to_position(about["kp"][i], about["kd"][i])
            motor.forcerange = about["torque_low"][i], about["torque_high"][i]
    model, scale = spec.compile(), np.array(about["action_scale"])
    assert plain_return(model, policy, about, scale) == pytest.approx(reported, abs=1e-4)
    assert plain_return(model, policy, about, 2 * scale) != pytest.approx(reported, abs=1e-2)


def test_the_onnx_file_alone_gives_the_return_with_a_linkage_a_mesh_and_a_speed_limit(
    exported, write
):
    corners = np.random.default_rng(0).uniform(-0.05, 0.05, (40, 3))
    write("".join(f"v {x} {y} {z}\n" for x, y, z in corners) + "f 1 2 3\nf 2 3 4\n", "hand.obj")
    mesh = '<collision><geometry><mesh filename="hand.obj" scale="1 2 1"/></geometry></collision>'
    links = [
        ("upper", "base", 2, 0.5, "", ""),
        ("lower", "upper", 1, 9, mesh, '<mimic joint="upper_joint"/>'),
    ]
    shift = "{total_mass: x2, kp: x0.8}"
    policy, about, reported = exported(SERVOS, *(LINK.format(*link) for link in links), shift=shift)
    assert about["kp"] == [6]
    assert about["action_names"] == ["upper_joint"]
    assert about["speed_limits"] == pytest.approx({"upper_joint": 0.5})
    Path("arm.urdf").unlink(), Path("hand.obj").unlink()
    model = mujoco.MjModel.from_xml_string(about["model_xml"])
    assert plain_return(model, policy, about, 1) == pytest.approx(reported, abs=1e-4)
    mujoco.mj_kinematics(model, data := mujoco.MjData(model))
    hull = model.mesh_vert @ data.geom_xmat[0].reshape(3, 3).T + data.geom_xpos[0]
    ends = [end(corners * [1, 2, 1], axis=0) - [0, 0, 0.4] for end in (np.min, np.max)]
    np.testing.assert_allclose([hull.min(axis=0), hull.max(axis=0)], ends, atol=1e-6)


def test_the_model_and_its_speed_limits_are_those_of_the_fit_and_hold(write):
    links = [("upper", "base", 2, 0.5, "", ""), ("lower", "upper", 1, 0.5, "", "")]
    text = "".join(LINK.format(*link) for link in links)
    write(f'<robot name="arm"><link name="base"/>{text}</robot>', "arm.urdf")
    write(ARM % None, "urdf_arm.py")
    robot = load_study(write(STUDY))[0].transfer.tasks["t"].target_robot
    changes = {"speed_limit.upper_joint": 1.0, "mass.lower": 0.5}
    fitted = robot.model_copy(update={"fitted": Fitted(changes=changes, action_delay=1, noise=())})
    about, scored_on = interface_of(fitted), make_engine(fitted, 1).model
    assert about["speed_limits"] == pytest.approx(speed_limits(scored_on))
    assert about["speed_limits"]["upper_joint"] > 0.9
    model = mujoco.MjModel.from_xml_string(about["model_xml"])
    assert model.body_mass == pytest.approx(scored_on.body_mass)
    assert speed_limits(model) == pytest.approx(about["speed_limits"])
    assert about["action_delay"] == 1
    strong = robot.shifted(Shift(gear={"lower_joint": "x50"}))
    assert "lower_joint" not in interface_of(strong)["speed_limits"]
