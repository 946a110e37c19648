"""A delayed robot holds still until its first action arrives, and fitted sensors keep clips."""

import copy

import gymnasium
import mujoco
import numpy as np
import pytest

import carryover
from carryover.fitting.logs.log import Log
from carryover.fitting.predictor import Guess
from carryover.fitting.rollouts import Rollouts, Windows
from carryover.fitting.simulator import simulator_of
from carryover.shifts.settings import Fitted, Robot, Shift
from carryover.simulation.environment import make
from carryover.simulation.holding import resting_controls
from carryover.simulation.robot import observations
from carryover.simulation.simulator import simulate
from carryover.store.checkpoint import read_checkpoint, write_checkpoint
from carryover.study.load import load_study

pytestmark = pytest.mark.filterwarnings("ignore")

MODEL = """
<mujoco><option gravity="0 0 0" integrator="implicitfast"/>
  <extension><plugin plugin="mujoco.pid"/></extension>
  <default><geom size="0.1" contype="0"/><joint armature="0.05"/><general ctrlrange="-6 6"/>
  </default>
  <worldbody><site name="origin"/><body><joint name="a" ref="20"/><geom/>
    <body pos="0.3 0 0"><joint name="b" %s/><geom/><site name="tip"/></body></body></worldbody>
  <tendon><fixed name="cable"><joint joint="a" coef="1.5"/></fixed>
    <spatial name="string"><site site="origin"/><site site="tip"/></spatial></tendon>
  <actuator>%s</actuator>
</mujoco>
"""
CODE = """
import gymnasium
import numpy as np
from gymnasium import wrappers as w
from gymnasium.envs.mujoco import MujocoEnv
import carryover

class Slider(carryover.Robot):
    model, period, time_limit = "slider.xml", 0.02, 8

    def start(self, rest, rng):
        return carryover.State(rng.uniform(0.4, 0.9, rest.qpos.shape), rest.qvel)

    def reward(self, before, actions, after):
        return after.qpos[:, 0]

CONTROLS = {
    "plain": lambda action, env: action,
    "around a pose": lambda action, env: 1 + 0.25 * action,
    "from the present": lambda action, env: env.data.qpos + 0.1 * action,
    "from the start": lambda action, env: env.first + 0.1 * action,
    "swapped": lambda action, env: -action[::-1],
    "squashed": lambda action, env: 2 * np.tanh(action / 2),
    "its own servo": lambda action, env: 4 * (action - env.data.qpos),
}

class Sliding(MujocoEnv):
    metadata = {"render_modes": []}

    def __init__(self, path, controls):
        self.controls = controls
        super().__init__(path, 10, gymnasium.spaces.Box(-np.inf, np.inf, (4,), float))

    def reset_model(self):
        self.first = self.np_random.uniform(0.4, 0.9, 2)
        self.set_state(self.first, np.zeros(2))
        return self.state_vector()

    def step(self, action):
        self.do_simulation(CONTROLS[self.controls](action, self), self.frame_skip)
        return self.state_vector(), 0.0, False, False, {}

def sliding(path="", controls="plain", rescaled=False):
    env = Sliding(path, controls)
    return w.RescaleAction(env, 0.0, 1.0) if rescaled else env

gymnasium.register("Sliding-v0", sliding, max_episode_steps=8)
gymnasium.register("Lopsided-v0", lambda: w.RescaleAction(gymnasium.make("Pendulum-v1"), 0.0, 1.0))
"""
SERVOS = '<position joint="a" kp="9"/><position joint="b" kp="9"/>'
MOTORS = '<motor joint="a"/><motor joint="b"/>'


@pytest.fixture
def robot(write):
    def with_actuators(actuators, name="Slider", **kwargs):
        path = write(MODEL % ('type="slide"', actuators), "slider.xml")
        kwargs |= {"path": str(path.resolve())} if kwargs else {}
        study = f"transfer: {{methods: [scratch], tasks: {{t: {{robot: 'sliding:{name}', "
        task = load_study(write(f"{study}kwargs: {kwargs}, shift: {{}}}}}}}}"))[0].transfer.tasks
        task["t"].robot.registered_by.module()
        return task["t"].robot.shifted(Shift(action_delay=3))

    write(CODE, "sliding.py")
    yield with_actuators
    for name in ("Sliding-v0", "Lopsided-v0"):
        gymnasium.registry.pop(name, None)


def assert_holds(robot, within=1e-9):
    """In a study's simulator over two episodes, and in the Gymnasium environment."""
    robots, env = simulate(robot, 2, np.random.default_rng(0)), make(robot)
    push = robots.engine.high
    for seed in (0, None):
        first, start = robots.states.copy(), env.reset(seed=seed)[0]
        moves = [abs(robots.step(np.array([push] * 2)).next_states - first).max() for _ in range(8)]
        for each in (moves, [abs(env.step(push)[0] - start).max() for _ in range(4)]):
            assert max(each[:3]) < within < 1e-3 < each[3]


@pytest.mark.parametrize(
    "actuators",
    [
        SERVOS,
        '<position joint="a" kp="9" kv="1" gear="-2.5"/><velocity joint="b" kv="2"/>',
        '<general joint="a" gainprm="3" biastype="affine" biasprm="2 -8 -1"/><motor joint="b"/>',
        '<position tendon="cable" kp="9" gear="2"/><position tendon="string" kp="9"/>',
        '<position site="tip" refsite="origin" gear="1 0 0 0 0 0" kp="9"/><motor joint="b"/>',
        '<position joint="a" kp="9" timeconst="0.05"/><intvelocity joint="b" actrange="-2 2"/>',
        '<plugin joint="a" plugin="mujoco.pid"><config key="kp" value="9"/></plugin>',
        '<position joint="a" kp="9" delay="0.006" nsample="4"/>',
        '<cylinder joint="b" bias="0 -2 0" timeconst="0.01"/>',
        '<pid joint="a" kp="9" input="pos"/><dcmotor joint="b" motorconst="1" resistance="1"/>',
    ],
)
def test_every_kind_of_actuator_holds(robot, actuators):
    assert_holds(robot(actuators))


@pytest.mark.parametrize("chart", ["expmap", "quat"])
def test_servos_of_several_controls_do_not_push(chart):
    actuators = f'<pid joint="a" kp="9" kv="1"/><orientation joint="b" kp="9" input="{chart}"/>'
    model = mujoco.MjModel.from_xml_string(MODEL % ('type="ball"', actuators))
    data = mujoco.MjData(model)
    data.qpos = [0.7, 0.8, 0.2, -0.4, 0.4]
    data.ctrl = resting_controls(model, data.qpos[None])[0]
    mujoco.mj_forward(model, data)
    assert abs(data.qfrc_actuator).max() < 1e-9


@pytest.mark.parametrize(
    ("actuators", "controls", "rescaled"),
    [
        (SERVOS, "plain", True),
        (MOTORS, "plain", True),
        (SERVOS, "around a pose", False),
        (SERVOS, "from the present", False),
        (SERVOS, "from the start", True),
        (SERVOS, "swapped", False),
        (SERVOS, "squashed", False),
        (MOTORS, "its own servo", False),
    ],
)
def test_it_holds_whatever_an_environment_makes_of_actions(robot, actuators, controls, rescaled):
    assert_holds(robot(actuators, "Sliding-v0", controls=controls, rescaled=rescaled), 1e-4)


def test_a_rescaled_torque_rests_at_no_torque_without_mujoco(robot):
    late, plain = make(robot(MOTORS, "Lopsided-v0")), gymnasium.make("Pendulum-v1")
    late.reset(seed=0), plain.reset(seed=0)
    for env in (copy.deepcopy(late), late):
        expected = copy.deepcopy(plain).step(np.zeros(1))[0]
        np.testing.assert_allclose(env.step(np.ones(1))[0], expected, atol=1e-5)


def test_a_restored_simulator_has_settled_actuators(robot, tmp_path):
    late = robot('<position joint="a" kp="9" timeconst="0.05"/>')
    unbroken, resumed = (simulate(late, 1, np.random.default_rng(seed)) for seed in (0, 1))
    unbroken.step(push := np.ones((1, 1)))
    write_checkpoint(tmp_path / "checkpoint", unbroken)
    read_checkpoint(tmp_path / "checkpoint", resumed)
    for _ in range(12):
        np.testing.assert_equal(tuple(resumed.step(push)), tuple(unbroken.step(push)))


def test_a_fit_holds_each_episodes_first_pose(robot):
    states = np.array([[0.5, 0.2, 0, 0], [-0.8, 0.6, 0, 0]]).repeat(4, axis=0)
    log = Log(states, np.full((8, 2), 3.0), np.arange(8) % 4)
    simulator = simulator_of(robot(SERVOS))
    guess, windows = Guess(np.zeros(simulator.physics.size), 2), Windows(np.array([0, 4]), 3)
    errors = abs(Rollouts(simulator, log).errors(guess, windows, 0)).max(axis=2)
    assert errors[:, :2].max() < 1e-9 < 1e-3 < errors[:, 2].min()


def test_fitted_sensors_clip_what_the_environment_clips():
    fitted = Fitted(changes={}, noise=(0.5,) * 12, action_delay=0, velocity_delay=1)
    robot = Robot(name="Hopper-v5", kwargs={"terminate_when_unhealthy": False}, fitted=fitted)
    robots = simulate(robot, 2, np.random.default_rng(0))
    steps = [robots.step(np.full((2, 3), (-1.0) ** (time // 8))) for time in range(60)]
    states = np.concatenate([step.next_states for step in steps])
    assert abs(states[:, 6:]).max() > 11
    expected = np.hstack([states[:, 1:6], states[:, 6:].clip(-10, 10)])
    np.testing.assert_array_equal(np.concatenate([s.next_observations for s in steps]), expected)


class Turning(carryover.Robot):
    def observe(self, state):
        parts = {"place": state.qpos, "pace": state.qvel}
        return dict(reversed(parts.items())) if state.qvel.any() else parts


def test_a_named_part_keeps_its_column():
    robot, place = Turning(), np.ones((1, 1))
    for pace in (0, 2):
        assert observations(robot, carryover.State(place, pace * place)).tolist() == [[1, pace]]
    with pytest.raises(carryover.InputError, match="Give the same parts in every state"):
        observations(robot, carryover.State(place, np.ones((1, 2))))
