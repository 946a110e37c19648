"""A shifted robot as an ordinary Gymnasium environment."""

from collections import deque
from typing import Any, SupportsFloat

import gymnasium
import mujoco
import numpy as np
from gymnasium.envs.mujoco.mujoco_env import MujocoEnv
from gymnasium.utils import RecordConstructorArgs

from carryover.arrays import Array
from carryover.envs.models import compile_file, quiet
from carryover.envs.shifts import apply_shifts
from carryover.errors import InputError, unknown
from carryover.study.shift import Robot

Env = gymnasium.Env[Array, Array]


class Shifted(gymnasium.Wrapper[Array, Array, Array, Array], RecordConstructorArgs):
    """Shifts the model once, and delays actions and blurs observations at every step."""

    def __init__(self, env: Env, robot: dict[str, Any]) -> None:
        RecordConstructorArgs.__init__(self, robot=robot)
        super().__init__(env)
        self._robot = Robot.model_validate(robot)
        self._delay, self._noise = self._robot.action_delay, self._robot.observation_noise
        self._waiting: deque[Array] = deque()
        shift_physics(env, self._robot)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Gymnasium copies and pickles a MuJoCo environment by constructing it anew, unshifted.
        self.__dict__.update(state)
        shift_physics(self.env, self._robot)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._waiting = deque([np.zeros(self.action_space.shape or ())] * self._delay)
        return self._blur(observation), info

    def step(self, action: Array) -> tuple[Array, SupportsFloat, bool, bool, dict[str, Any]]:
        self._waiting.append(np.array(action))
        observation, *rest = self.env.step(self._waiting.popleft())
        return self._blur(observation), *rest  # type: ignore[return-value]

    def _blur(self, observation: Array) -> Array:
        if not self._noise:
            return observation
        blurred = self.np_random.normal(observation, self._noise)
        return np.asarray(blurred, dtype=observation.dtype)


def make(robot: Robot, **kwargs: Any) -> Env:
    """`kwargs` go to `gymnasium.make`."""
    shifts = robot.model_dump(include={"name", "shifts"}, exclude_defaults=True)
    return Shifted(make_unshifted(robot, **kwargs), shifts)


def make_unshifted(robot: Robot, **kwargs: Any) -> Env:
    if robot.registered_by:
        robot.registered_by.module()
    if robot.name not in gymnasium.registry:
        known = (n for n, s in gymnasium.registry.items() if "mujoco" in str(s.entry_point))
        message = unknown("robot", robot.name, (name for name in known if name.endswith("-v5")))
        raise InputError(f"{message} For your own, write module:Name-v0", ("robot",))
    if robot.xml_file:
        kwargs["xml_file"] = str(robot.xml_file.verified())
        compile_file(kwargs["xml_file"])
    try:
        with quiet():
            env = gymnasium.make(robot.name, **kwargs)
    except Exception as error:
        message = f"Gymnasium cannot make {robot.name!r} as a MuJoCo robot: {error}"
        raise InputError(message, ("robot",)) from error
    if not isinstance(env.unwrapped, MujocoEnv):
        message = f"{robot.name!r} is not a MuJoCo environment. Use one such as Hopper-v5"
        raise InputError(message, ("robot",))
    return env


def shift_physics(env: Env, robot: Robot) -> None:
    inner: Any = env.unwrapped
    with quiet():
        model = apply_shifts(inner.model, inner.fullpath, robot.shifts)
    if model is not inner.model:
        model.vis.global_.offwidth = inner.model.vis.global_.offwidth
        model.vis.global_.offheight = inner.model.vis.global_.offheight
        inner.init_qpos = inner.init_qpos + model.qpos0 - inner.model.qpos0
        inner.model = inner.mujoco_renderer.model = model
        inner.data = inner.mujoco_renderer.data = mujoco.MjData(model)
