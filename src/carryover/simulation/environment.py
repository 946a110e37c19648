"""A shifted robot as an ordinary Gymnasium environment."""

from functools import partial
from typing import Any, SupportsFloat, cast

import gymnasium
import mujoco
import numpy as np
from gymnasium.spaces import Box
from gymnasium.utils import EzPickle, RecordConstructorArgs

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.shifts.applying import QUANTITIES, amounts_of
from carryover.shifts.settings import Robot
from carryover.shifts.signals import Delay, noisy
from carryover.simulation.making import Env, action_range, is_mujoco, make_unshifted, origin_of
from carryover.simulation.models import changed_model, quiet, rise

__all__ = ["Env", "Shifted", "make", "shift_physics", "use_model"]

_ONLY = np.arange(1)


class Shifted(gymnasium.Wrapper[Array, Array, Array, Array], RecordConstructorArgs):
    """Shifts the model once, and delays actions and adds noise to observations at every step."""

    def __init__(self, env: Env, robot: dict[str, Any]) -> None:
        RecordConstructorArgs.__init__(self, robot=robot)
        super().__init__(env)
        self._robot, actions = Robot.model_validate(robot), action_range(env)
        self._delay = Delay(self._robot.action_delay, 1, actions.low, actions.high)
        self._noise = self._robot.observation_noise
        if self._noise:
            sharp = cast(Box, env.observation_space)
            dtype: Any = np.result_type(sharp.dtype, np.float32)
            self.observation_space = Box(-np.inf, np.inf, sharp.shape, dtype)
        _shift_for_copies_too(env, self._robot)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._delay.clear(0)
        return self._read(observation), info

    def step(self, action: Array) -> tuple[Array, SupportsFloat, bool, bool, dict[str, Any]]:
        sent = np.asarray(action)
        acting = self._delay.push(_ONLY, sent[None])[0]
        observation, *rest = self.env.step(acting.astype(np.result_type(sent, np.float32)))
        return self._read(observation), *rest  # type: ignore[return-value]

    def _read(self, observation: Array) -> Array:
        if not self._noise:
            return observation
        return noisy(observation, self._noise, self.np_random).astype(self.observation_space.dtype)


def make(robot: Robot, **kwargs: Any) -> Env:
    """`kwargs` go to `gymnasium.make`."""
    shifts = robot.model_dump(include={"name", "shifts", "fitted"}, exclude_defaults=True)
    return Shifted(make_unshifted(robot, **kwargs), shifts)


def _shift_for_copies_too(env: Env, robot: Robot) -> Env:
    """Gymnasium copies and pickles a MuJoCo environment by constructing it anew, unshifted."""
    inner: Any = env.unwrapped
    if isinstance(inner, EzPickle) and "__reduce_ex__" not in vars(inner):
        recipe = type(inner), inner.__getstate__(), robot
        vars(inner)["__reduce_ex__"] = partial(_reduced, recipe)
    shift_physics(env, robot)
    return env


def _reduced(recipe: tuple[Any, ...], protocol: int) -> tuple[Any, ...]:
    return _rebuilt, recipe


def _rebuilt(kind: Any, state: dict[str, Any], robot: Robot) -> Env:
    env = kind.__new__(kind)
    env.__setstate__(state)
    return _shift_for_copies_too(env, robot)


def shift_physics(env: Env, robot: Robot) -> None:
    """Shift the environment's model, unless it is a copy of one that was shifted already."""
    inner: Any = env.unwrapped
    if not is_mujoco(env):
        for field in (f for f in QUANTITIES for shift in robot.shifts if amounts_of(shift, f)):
            raise InputError(
                f"this shift needs a MuJoCo model, and {robot.name!r} is not a MuJoCo environment. "
                "Change its arguments instead, as in `target: {kwargs: {g: 1.6}}`",
                (field,),
            )
        return
    if getattr(inner, "carryover_shifted", False):
        return
    with quiet():
        model = changed_model(inner.model, origin_of(env), robot)
    inner.carryover_shifted = True
    if model is not inner.model:
        model.vis.global_.offwidth = inner.model.vis.global_.offwidth
        model.vis.global_.offheight = inner.model.vis.global_.offheight
        inner.init_qpos = inner.init_qpos + model.qpos0 - inner.model.qpos0
        if hasattr(inner, "_healthy_z_range"):
            # Or a taller Humanoid would count as fallen while it stands.
            higher = rise(inner.model, model)
            inner._healthy_z_range = tuple(z + higher for z in inner._healthy_z_range)
        use_model(env, model)


def use_model(env: Env, model: mujoco.MjModel) -> None:
    inner: Any = env.unwrapped
    inner.model = inner.mujoco_renderer.model = model
    inner.data = inner.mujoco_renderer.data = mujoco.MjData(model)
