"""Making a robot's Gymnasium environment, with errors that say what to change."""

import inspect
from collections.abc import Iterator
from numbers import Real
from typing import Any, cast

import gymnasium
from gymnasium.envs.mujoco.mujoco_env import MujocoEnv
from gymnasium.envs.registration import load_env_creator
from gymnasium.spaces import Box
from gymnasium.wrappers import ClipAction, TimeLimit

from carryover.arrays import Array
from carryover.errors import InputError, unknown
from carryover.inputs.arguments import as_given
from carryover.shifts.blueprint import Origin
from carryover.shifts.settings import Robot
from carryover.simulation.models import compile_file, quiet
from carryover.simulation.user_robot import RobotEnv, attributes, load_user_robot, user_class

Env = gymnasium.Env[Array, Array]


def make_unshifted(robot: Robot, **kwargs: Any) -> Env:
    """Returns the robot's environment, without shifts. `kwargs` go to `gymnasium.make`."""
    if kind := user_class(robot):
        with quiet():
            user_robot, blueprint = load_user_robot(robot, kind)
        limit = kwargs.pop("max_episode_steps", user_robot.time_limit)
        kwargs.pop("disable_env_checker", None)
        return TimeLimit(RobotEnv(user_robot, blueprint, **kwargs), limit)
    if robot.name not in gymnasium.registry:
        known = (name for name in gymnasium.registry if "/" not in name)
        message = unknown("robot", robot.name, known)
        hint = "For your own, write module:Name-v0, or module:Class for a carryover.Robot"
        raise InputError(f"{message} {hint}", ("robot",))
    kwargs = as_given(robot.kwargs) | kwargs
    if robot.xml_file:
        kwargs["xml_file"] = str(robot.xml_file.verified())
    try:
        _refuse_wrong_types(robot)
        with quiet():
            env = gymnasium.make(robot.name, **kwargs)
    except InputError:
        raise
    except Exception as error:
        raise _explained(error, robot, kwargs) from error
    _refuse_wrong_spaces(env, robot)
    return env


def is_mujoco(env: Env) -> bool:
    return isinstance(env.unwrapped, MujocoEnv)


def origin_of(env: Env) -> Origin:
    inner: Any = env.unwrapped
    return inner.blueprint if isinstance(inner, RobotEnv) else str(inner.fullpath)


def layers(env: Env) -> Iterator[Env]:
    """Yields an environment's wrappers from the outside in, and then the environment itself."""
    yield env
    if isinstance(env, gymnasium.Wrapper):
        yield from layers(env.env)


def action_range(env: Env) -> Box:
    """Returns the action space, or with ClipAction the bounded space that it clips to."""
    clipped = (layer.env for layer in layers(env) if isinstance(layer, ClipAction))
    spaces = (cast(Box, layer.action_space) for layer in (env, *clipped))
    return next((space for space in spaces if space.is_bounded()), cast(Box, env.action_space))


def parameters(robot: Robot) -> dict[str, inspect.Parameter]:
    """Returns the parameters of the environment's constructor, with their registered defaults."""
    if kind := user_class(robot):
        keyword = inspect.Parameter.KEYWORD_ONLY
        return {n: inspect.Parameter(n, keyword, default=v) for n, v in attributes(kind).items()}
    spec = gymnasium.spec(robot.name)
    entry = spec.entry_point
    creator: Any = load_env_creator(entry) if isinstance(entry, str) else entry
    return {
        name: one.replace(default=spec.kwargs.get(name, one.default))
        for name, one in inspect.signature(creator).parameters.items()
        if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)
    }


def _kind(value: Any) -> str | None:
    if isinstance(value, bool):
        return "true or false"
    if isinstance(value, tuple | list) and value and all(isinstance(v, Real) for v in value):
        return "a list of numbers"
    return "a number" if isinstance(value, Real) else None


def _refuse_wrong_types(robot: Robot) -> None:
    """Raises InputError for `kwargs` whose type is not their default's, like "no" for a flag."""
    known = parameters(robot) if robot.kwargs else {}
    for name, value in as_given(robot.kwargs).items():
        if name in known and (kind := _kind(known[name].default)) and kind != _kind(value):
            annotation = known[name].annotation
            is_plain = annotation in (bool, int, float) or str(annotation).startswith("tuple")
            if is_plain or (annotation is inspect.Parameter.empty and isinstance(value, str)):
                message = f"must be {kind}, like its default {known[name].default}, not {value!r}"
                raise InputError(message, ("kwargs", name))


def _explained(error: Exception, robot: Robot, kwargs: dict[str, Any]) -> InputError:
    for name in kwargs:
        if f"unexpected keyword argument {name!r}" in str(error):
            message = unknown(f"argument of {robot.name}", name, parameters(robot))
            return InputError(message, (name,) if name == "xml_file" else ("kwargs", name))
    if robot.xml_file:
        compile_file(kwargs["xml_file"])
    cause = str(error).partition(" was raised from the environment creator")[0]
    message = f"Gymnasium cannot make {robot.name!r}: {type(error).__name__}: {cause}"
    return InputError(message, ("kwargs" if robot.kwargs else "robot",))


def _refuse_wrong_spaces(env: Env, robot: Robot) -> None:
    actions, observations = env.action_space, env.observation_space
    if not (isinstance(actions, Box) and isinstance(observations, Box)):
        raise InputError(
            f"{robot.name!r} has {type(observations).__name__} observations and "
            f"{type(actions).__name__} actions, and both must be continuous (a Box). Use an "
            "environment such as Pendulum-v1, or a MuJoCo robot such as Hopper-v5. "
            "Gymnasium's FlattenObservation turns other observations into a Box",
            ("robot",),
        )
    actions = action_range(env)
    if actions.low.size and actions.is_bounded() and (actions.low < actions.high).all():
        return
    if not is_mujoco(env) or env.action_space != env.unwrapped.action_space:
        message = f"the actions of {robot.name!r} have no finite range. Give its Box one"
        raise InputError(message, ("robot",))
    inner: Any = env.unwrapped
    model = inner.model
    ranges = model.actuator_ctrlrange[model.actuator_ctrladr]
    names = [model.actuator(i).name or f"number {i}" for i, r in enumerate(ranges) if not r.any()]
    fault = f"no `ctrlrange` on the actuator {', '.join(names)}" if names else "no actuator"
    raise InputError(
        f'the model has {fault}, so its actions have no range. Give each actuator ctrlrange="low '
        'high"',
        ("xml_file" if robot.xml_file else "robot",),
    )
