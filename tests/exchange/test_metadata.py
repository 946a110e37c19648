"""Each statement of an exported policy's metadata, held to Gymnasium's own step or plain MuJoCo."""

import json

import gymnasium
import numpy as np
import pytest

from carryover.shifts.settings import Robot
from carryover.simulation.interface import interface_of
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
