"""A user's `carryover.Robot`: loading it, checking it, and its Gymnasium environment."""

import inspect
from collections.abc import Callable
from numbers import Real
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from gymnasium.envs.mujoco.mujoco_env import MujocoEnv
from gymnasium.spaces import Box
from pydantic import ValidationError

from carryover.arrays import Array
from carryover.errors import InputError, unknown
from carryover.inputs.arguments import MAX_EPISODE_STEPS, as_given
from carryover.inputs.hardware import Hardware
from carryover.shifts import settings
from carryover.shifts.blueprint import compiled
from carryover.simulation.loading import is_urdf, load_spec, timestep_for
from carryover.simulation.robot import Robot, State, as_drawn, first_state, observations
from carryover.simulation.urdf import hold_speed_limits

_ROWS = 5


def user_class(robot: settings.Robot) -> type[Robot] | None:
    """The class that `module:Name` names, unless that is the name of a Gymnasium environment."""
    if not robot.registered_by:
        return None
    found = getattr(robot.registered_by.module(), robot.name, None)
    return found if isinstance(found, type) and issubclass(found, Robot) else None


def attributes(kind: type[Robot]) -> dict[str, Any]:
    """Returns the attributes of a robot's class that a task's `kwargs` may set."""
    members = inspect.getmembers(kind, lambda value: not callable(value))
    return {name: value for name, value in members if not name.startswith("_")}


def load_user_robot(robot: settings.Robot, kind: type[Robot]) -> tuple[Robot, mujoco.MjSpec]:
    user_robot, given = kind(), as_given(robot.kwargs)
    if "max_episode_steps" in given:
        given["time_limit"] = given.pop("max_episode_steps")
    for name in given.keys() - attributes(kind).keys():
        raise InputError(unknown(f"attribute of {robot.name}", name, attributes(kind)), ("kwargs",))
    vars(user_robot).update(given)
    try:
        _refuse_bad_attributes(user_robot)
        hardware = Hardware.model_validate(
            {"actuators": user_robot.actuators, "base": user_robot.base}
        )
        path = Path(inspect.getfile(kind)).parent / user_robot.model
        path = robot.xml_file.verified() if robot.xml_file else path
        spec = load_spec(path, hardware)
        spec.option.timestep = timestep_for(user_robot.period, spec.option.timestep)
        _set_action_range(user_robot, spec)
        if is_urdf(path):
            hold_speed_limits(spec)
        user_robot.mj_model = compiled(spec)
        _try_functions(user_robot)
    except ValidationError as error:
        first = error.errors()[0]
        reason = f"{'.'.join(map(str, first['loc']))}: {first['msg'].removeprefix('Value error, ')}"
        raise InputError(f"{robot.name}.{reason}", ("robot",)) from None
    except InputError as error:
        raise InputError(f"{robot.name}: {error}", ("robot",)) from None
    return user_robot, spec


def rest_of(model: mujoco.MjModel) -> State:
    """Returns the state in the model's first keyframe, or else its default pose at rest."""
    return State(model.key_qpos[0], model.key_qvel[0]) if model.nkey else as_drawn(model)


def _refuse_bad_attributes(user_robot: Robot) -> None:
    period, limit = getattr(user_robot, "period", None), user_robot.time_limit
    if not isinstance(getattr(user_robot, "model", None), str | Path):
        raise InputError('set `model` to a URDF or MJCF file, as in `model = "arm.urdf"`')
    if not (isinstance(period, Real) and 1e-4 <= float(period) <= 1):
        raise InputError("set `period` to the seconds between two actions, from 0.0001 to 1")
    if not (isinstance(limit, int) and 0 < limit <= MAX_EPISODE_STEPS):
        raise InputError(f"set `time_limit` to a whole number of steps, up to {MAX_EPISODE_STEPS}")


def _set_action_range(user_robot: Robot, spec: mujoco.MjSpec) -> None:
    inputs = compiled(spec).actuator_ctrlnum
    motors = [each for each, count in zip(spec.actuators, inputs, strict=True) if count]
    if user_robot.action_range is not None:
        try:
            low, high = (np.broadcast_to(end, len(motors)) for end in user_robot.action_range)
        except (TypeError, ValueError):
            message = f"`action_range` must be (low, high), each a number or {len(motors)} numbers"
            raise InputError(message) from None
        for actuator, *ends in zip(motors, low, high, strict=True):
            actuator.ctrlrange, actuator.inheritrange = ends, 0
    for actuator in motors:
        if not (actuator.inheritrange or actuator.ctrlrange[0] < actuator.ctrlrange[1]):
            raise InputError(
                f"the actions of {actuator.name or actuator.target!r} have no range. Set one, as "
                "in `action_range = (-2, 2)`"
            )


def _try_functions(user_robot: Robot) -> None:
    model, rng = user_robot.mj_model, np.random.default_rng(0)
    rest = State(*(np.tile(part, (_ROWS, 1)) for part in rest_of(model)))

    def shape_of(name: str, call: Callable[[], Any], wanted: tuple[int, ...]) -> None:
        try:
            shape = np.shape(call())[: len(wanted) if name == "observe" else None]
        except Exception as error:
            raise InputError(
                f"`{name}` fails on a batch of {_ROWS} robots: {type(error).__name__}: {error}"
            ) from error
        if shape != wanted:
            raise InputError(
                f"`{name}` gives the shape {shape} for a batch of {_ROWS} robots, not {wanted}. "
                "Its arrays have a row for each robot, so a joint's angle is `qpos[:, 0]`"
            )

    shape_of("observe", lambda: observations(user_robot, rest), (_ROWS,))
    shape_of("reward", lambda: user_robot.reward(rest, np.zeros((_ROWS, model.nu)), rest), (_ROWS,))
    shape_of("ended", lambda: user_robot.ended(rest), (_ROWS,))
    shape_of("start", lambda: np.hstack(user_robot.start(rest, rng)), (_ROWS, model.nq + model.nv))


class RobotEnv(MujocoEnv):
    """A `carryover.Robot` as a Gymnasium environment. `blueprint` is its spec, for shifts."""

    def __init__(self, robot: Robot, blueprint: mujoco.MjSpec, **kwargs: Any) -> None:
        self.robot, self.blueprint = robot, blueprint
        frames = round(robot.period / robot.mj_model.opt.timestep)
        self.metadata = {"render_modes": ["human", "rgb_array"]}
        super().__init__(__file__, frames, None, **kwargs)
        self.metadata["render_fps"] = round(1 / self.dt)
        self.observation_space = Box(-np.inf, np.inf, self._observe().shape, np.float64)

    def _initialize_simulation(self) -> tuple[mujoco.MjModel, mujoco.MjData]:
        return self.robot.mj_model, mujoco.MjData(self.robot.mj_model)

    def reset_model(self) -> Array:
        state = first_state(self.robot, rest_of(self.model), self.np_random)
        mujoco.mj_resetDataKeyframe(self.model, self.data, 0)  # For activations and mocap bodies.
        self.data.qpos, self.data.qvel = np.split(state, [self.model.nq])
        mujoco.mj_forward(self.model, self.data)
        return self._observe()

    def step(self, action: Array) -> Any:
        before, self.data.qacc_warmstart = self._state(), 0
        # As in training. MuJoCo itself lets a motor that carryover added go beyond its range.
        action = np.reshape(action, self.model.nu).clip(*self.model.actuator_ctrlrange.T)
        self.do_simulation(action, self.frame_skip)
        after = self._state()
        reward = self.robot.reward(before, np.asarray(action, dtype=float)[None], after)
        return self._observe(), float(reward[0]), bool(self.robot.ended(after)[0]), False, {}

    def _state(self) -> State:
        return State(self.data.qpos[None].copy(), self.data.qvel[None].copy())

    def _observe(self) -> Array:
        return np.asarray(observations(self.robot, self._state())[0], dtype=float)
