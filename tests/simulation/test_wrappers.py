"""A user's environment gives plain Gymnasium's returns, whatever its wrappers, or is refused."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest

import carryover
from carryover.simulation.checks.agreement import refuse_disagreement
from carryover.simulation.simulator import simulate
from carryover.study.load import load_study
from carryover.transfer.evaluation import Evaluator

pytestmark = pytest.mark.filterwarnings("ignore")

MINE = """
import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict
from gymnasium import wrappers as w

def within(env, limit=9):
    space = Box(-limit, limit, env.observation_space.shape, float)
    return w.TransformObservation(env, lambda seen: np.clip(seen, -limit, limit) * 1.0, space)

def in_a_dict(env):
    space = Dict(a=env.observation_space, b=env.observation_space)
    return w.TransformObservation(env, lambda seen: {"a": seen, "b": -seen}, space)

def picture(env):
    draw = lambda seen: np.resize(seen * 9 + 99, (4, 4, 3)).astype(np.uint8)
    return w.TransformObservation(within(env), draw, Box(0, 255, (4, 4, 3), np.uint8))

def frozen(env):
    env = w.NormalizeObservation(env)
    env.update_running_mean, env.obs_rms.var = False, 4 * env.obs_rms.var
    return env

class Counting(gymnasium.Wrapper):
    steps = 0
    def reset(self, **kwargs):
        self.steps = 0
        return self.env.reset(**kwargs)
    def step(self, action):
        self.steps += 1
        return *self.env.step(action)[:3], self.steps == 1200, {}

class OldSeeds(gymnasium.Wrapper):
    def reset(self, *, seed=None, options=None):
        return self.env.reset(seed=int(np.random.RandomState(seed).randint(999)))

class Heavy(gymnasium.Wrapper):
    def reset(self, **kwargs):
        self.unwrapped.model.body_mass[1:] = 7
        return self.env.reset(**kwargs)

ACCEPTED = {
    "ClipAction": w.ClipAction,
    "RescaleAction": lambda env: w.RescaleAction(env, -0.5, 1.5),
    "TransformAction": lambda env: w.TransformAction(env, lambda action: -action, None),
    "TransformObservation": within,
    "FilterObservation": lambda env: w.FlattenObservation(
        w.FilterObservation(in_a_dict(env), ["b"])
    ),
    "FlattenObservation": w.FlattenObservation,
    "GrayscaleObservation": lambda env: w.GrayscaleObservation(picture(env)),
    "ReshapeObservation": lambda env: w.ReshapeObservation(env, (*env.observation_space.shape, 1)),
    "RescaleObservation": lambda env: w.RescaleObservation(within(env), -1.0, 1.0),
    "DtypeObservation": lambda env: w.DtypeObservation(env, np.float32),
    "DiscretizeObservation": lambda env: w.FlattenObservation(
        w.DiscretizeObservation(within(env), 3, multidiscrete=True)
    ),
    "TransformReward": lambda env: w.TransformReward(env, lambda reward: 2 * reward - 1),
    "ClipReward": lambda env: w.ClipReward(env, -1.0, 0.5),
    "TimeLimit": lambda env: w.TimeLimit(env, 11),
    "a longer TimeLimit": lambda env: w.TimeLimit(env, 1000),
    "OrderEnforcing": w.OrderEnforcing,
    "Autoreset": w.Autoreset,
    "RecordEpisodeStatistics": lambda env: w.RecordEpisodeStatistics(env, stats_key=str(id(env))),
    "StickyAction": lambda env: w.StickyAction(env, 0.3),
    "RepeatAction": lambda env: w.RepeatAction(env, 2),
    "DelayObservation": lambda env: w.DelayObservation(env, 2),
    "TimeAwareObservation": w.TimeAwareObservation,
    "FrameStackObservation": lambda env: w.FrameStackObservation(env, 2),
    "MaxAndSkipObservation": lambda env: w.MaxAndSkipObservation(env, 2),
    "a frozen NormalizeObservation": frozen,
    "global noise": lambda env: w.TransformReward(env, lambda reward: reward + np.random.rand()),
}
REFUSED = {"NormalizeObservation": w.NormalizeObservation, "NormalizeReward": w.NormalizeReward}

def make(stack, base="Pendulum-v1", limit=25):
    env = gymnasium.make(base, max_episode_steps=limit, disable_env_checker=True)
    for name in stack.split(","):
        env = (globals() | ACCEPTED | REFUSED)[name](env)
    return env

gymnasium.register("Stacked-v0", make, disable_env_checker=True)
"""
STUDY = """
transfer:
  tasks: {t: {robot: "stacked:Stacked-v0", kwargs: %s, shift: %s}}
  methods: [scratch]
"""


@pytest.fixture
def stacked(write):
    write(MINE, "stacked.py")
    robot = load_study(write(STUDY % ({}, {})))[0].transfer.tasks["t"].robot
    robot.registered_by.module()
    yield robot
    del gymnasium.registry["Stacked-v0"]


def policy(observations):
    return 4 * np.sin(observations.sum(axis=-1, keepdims=True)).astype(np.float32)


def plain_return(seed, **kwargs):
    env, total, is_over = gymnasium.make("Stacked-v0", **kwargs), 0.0, False
    np.random.seed(seed)
    (seen, _), space = env.reset(seed=seed), env.action_space
    while not is_over:
        action = policy(np.ravel(seen).astype(float)).clip(space.low, space.high)
        seen, reward, terminated, truncated, _ = env.step(action)
        total, is_over = total + float(reward), terminated or truncated
    return total


def test_each_wrapper_and_random_stacks_of_them(stacked, record_property):
    module, rng = stacked.registered_by.module(), np.random.default_rng(0)
    names = [*module.ACCEPTED, *module.REFUSED]
    stacks = [[name] for name in names]
    stacks += [rng.choice(names, rng.integers(2, 5), replace=False).tolist() for _ in range(50)]
    made = accepted = 0
    for number, stack in enumerate(stacks):
        base = "Pendulum-v1" if number % 4 else "InvertedPendulum-v5"
        kwargs = {"stack": ",".join(stack), "base": base}
        try:
            expected = [plain_return(1_003_000 + episode, **kwargs) for episode in range(2)]
        except ValueError:
            assert len(stack) > 1, "Gymnasium itself refuses only some stacks"
            continue
        robot, made = stacked.model_copy(update={"kwargs": kwargs}), made + 1
        try:
            refuse_disagreement(robot)
        except carryover.InputError:
            assert module.REFUSED.keys() & stack, stack
            continue
        accepted += 1
        returns = Evaluator(robot, 3, 2).score(policy).returns
        np.testing.assert_allclose(returns, expected, 1e-6, err_msg=str(stack))
    record_property("accepted", f"{accepted} of {made}")
    assert made > accepted > 0.8 * made


@pytest.mark.parametrize(
    ("kwargs", "shift", "message"),
    [
        ({"stack": "NormalizeObservation"}, {}, "Remove NormalizeObservation"),
        ({"stack": "Counting", "limit": -1}, {}, "max_episode_steps: 1200"),
        (
            {"stack": "Heavy", "base": "Reacher-v5"},
            {"mass": "x2", "gear": "x2"},
            "undoes the shift",
        ),
    ],
)
def test_check_refuses_what_would_run_otherwise(stacked, write, command, kwargs, shift, message):
    done = command("check", write(STUDY % (kwargs, shift)))
    assert (done.status, message in done.err) == (2, True), done.err


def test_seeds_fit_in_32_bits(stacked):
    robot = stacked.model_copy(update={"kwargs": {"stack": "OldSeeds"}})
    starts = simulate(robot, 4, np.random.default_rng(0)).observations
    assert len(np.unique(starts, axis=0)) == 4


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("shift", [{}, {"length": {"leg": "x1.5"}}])
def test_a_copy_of_a_copy_has_the_shift_once(duplicate, shift):
    env = carryover.make_env("Hopper-v5", shift={"total_mass": "x2", **shift})
    plain = carryover.make_env("Hopper-v5", shift=shift).unwrapped
    for original in (env, env.unwrapped):
        twin = duplicate(duplicate(original))
        np.testing.assert_allclose(twin.unwrapped.model.body_mass, 2 * plain.model.body_mass)
        assert twin.unwrapped.model is not env.unwrapped.model
        twin.reset(seed=0), original.reset(seed=0)
        np.testing.assert_array_equal(twin.step(np.ones(3))[0], original.step(np.ones(3))[0])
