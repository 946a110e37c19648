"""A shifted robot as an ordinary Gymnasium environment."""

import copy
from collections.abc import Callable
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
from carryover.shifts.family import Family
from carryover.shifts.settings import Robot
from carryover.simulation.holding import Holder
from carryover.simulation.making import Env, action_range, is_mujoco, make_unshifted, origin_of
from carryover.simulation.models import changed_model, moved_pose, quiet, rise
from carryover.simulation.seeding import make_seeded
from carryover.simulation.sensors import Delay, History, noisy

_ONLY = np.arange(1)


class Shifted(gymnasium.Wrapper[Array, Array, Array, Array], RecordConstructorArgs):
    """Shifts the model, and delays actions and adds noise to observations at every step.

    A delay tries actions on a second environment, from `make_twin` or else a copy of this one.
    """

    def __init__(
        self, env: Env, robot: dict[str, Any], make_twin: Callable[[], Env] | None = None
    ) -> None:
        RecordConstructorArgs.__init__(self, robot=robot)
        super().__init__(env)
        self._robot, actions = Robot.model_validate(robot), action_range(env)
        self._delay = Delay(self._robot.action_delay, 1, actions.low.size)
        self._holder = Holder(make_twin or partial(copy.deepcopy, env))
        self._history = History(self._robot.history, actions.low, actions.high)
        self._noise = self._robot.observation_noise
        if self._noise or self._robot.history:
            sharp = cast(Box, env.observation_space)
            dtype: Any = np.result_type(sharp.dtype, np.float32)
            self.observation_space = Box(
                -np.inf, np.inf, self._history.first(sharp.low).shape, dtype
            )
        self._members = Members(env, self._robot) if self._robot.has_ranges else None
        _shift_for_copies_too(env, self._robot)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        member = self._robot
        if self._members:
            member = self._members.become(
                int(self.np_random.integers(2**62)) if seed is None else seed
            )
        if seed is None and member.action_delay and not self._holder.is_direct:
            seed = int(self.np_random.integers(2**32))  # For the twin to start alike.
        observation, info = self.env.reset(seed=seed, options=options)
        self._delay.steps[0] = member.action_delay
        if member.action_delay:
            self._delay.waiting[0] = self._holder.hold(self.env, seed or 0)
        self._noise = member.observation_noise
        self._seen = self._history.first(self._read(observation))
        return self._typed(self._seen), info

    def step(self, action: Array) -> tuple[Array, SupportsFloat, bool, bool, dict[str, Any]]:
        sent = np.asarray(action)
        acting = self._delay.push(_ONLY, sent.reshape(1, -1)).reshape(sent.shape)
        observation, *rest = self.env.step(acting.astype(np.result_type(sent, np.float32)))
        observation = self._read(observation)
        if self._robot.history:
            rows = (each.reshape(1, -1) for each in (self._seen, sent, observation))
            observation = self._seen = self._history.after(*rows)[0]
        return self._typed(observation), *rest  # type: ignore[return-value]

    def _read(self, observation: Array) -> Array:
        return noisy(observation, self._noise, self.np_random)

    def _typed(self, observation: Array) -> Array:
        is_changed = self._noise or self._robot.history
        return observation.astype(self.observation_space.dtype) if is_changed else observation


class Members:
    """Turns an environment into the robot drawn for each episode. Build it before any shift."""

    def __init__(self, env: Env, robot: Robot) -> None:
        inner: Any = env.unwrapped
        self._env, self.family = env, Family(robot, inner.model if is_mujoco(env) else None)
        self._start = {
            n: v for n, v in vars(inner).items() if n in ("init_qpos", "_healthy_z_range")
        }

    def become(self, seed: int) -> Robot:
        member = self.family.member(seed).robot
        if self.family.varies_model:
            with quiet():
                model = changed_model(
                    copy.copy(self.family.unshifted), origin_of(self._env), member
                )
            # From the unshifted values, so that no rounding carries over from episode to episode.
            vars(self._env.unwrapped).update(self._start, model=self.family.unshifted)
            _adopt(self._env, model, keep_data=True)
        return member


def make(robot: Robot, **kwargs: Any) -> Env:
    """Returns the robot as a shifted Gymnasium environment. `kwargs` go to `gymnasium.make`."""
    shifts = robot.model_dump(
        include={"name", "shifts", "fitted", "history"}, exclude_defaults=True
    )
    unseen = {name: value for name, value in kwargs.items() if name != "render_mode"}
    return Shifted(make_unshifted(robot, **kwargs), shifts, partial(make_seeded, robot, **unseen))


def _shift_for_copies_too(env: Env, robot: Robot) -> Env:
    """Shifts `env`, and makes its copies shifted too, though Gymnasium builds them anew."""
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
        _adopt(env, model)


def _adopt(env: Env, model: mujoco.MjModel, *, keep_data: bool = False) -> None:
    inner: Any = env.unwrapped
    model.vis.global_.offwidth = inner.model.vis.global_.offwidth
    model.vis.global_.offheight = inner.model.vis.global_.offheight
    inner.init_qpos = moved_pose(inner.init_qpos, inner.model, model)
    if hasattr(inner, "_healthy_z_range"):
        # Or a taller Humanoid would count as fallen while it stands.
        higher = rise(inner.model, model)
        inner._healthy_z_range = tuple(z + higher for z in inner._healthy_z_range)
    use_model(env, model, inner.data if keep_data else None)


def use_model(env: Env, model: mujoco.MjModel, data: mujoco.MjData | None = None) -> None:
    inner: Any = env.unwrapped
    inner.model = inner.mujoco_renderer.model = model
    inner.data = inner.mujoco_renderer.data = data or mujoco.MjData(model)
