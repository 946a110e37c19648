"""The general path: any Gymnasium environment, advanced by its own `step`."""

from functools import cached_property, partial
from typing import Any, cast

import mujoco
import numpy as np
from gymnasium.spaces import Box
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from carryover.arrays import Array
from carryover.errors import InputError, RunError
from carryover.inputs.arguments import MAX_EPISODE_STEPS
from carryover.shifts.settings import Robot
from carryover.simulation.engine import CLOCK, StepResult, Vary, is_sane
from carryover.simulation.environment import Members, shift_physics
from carryover.simulation.holding import Holder
from carryover.simulation.making import Env, action_range, is_mujoco, layers, make_unshifted
from carryover.simulation.seeding import make_seeded, seeded

DEFAULT_TIME_LIMIT = 1000
_BOOKKEEPING = (TimeLimit, OrderEnforcing, PassiveEnvChecker)
_BLOWN_UP = [
    int(getattr(mujoco.mjtWarning, f"mjWARN_BAD{name}"))
    for name in ("QPOS", "QVEL", "QACC", "CTRL")
]


class GeneralEngine:
    """Steps any Gymnasium environment. A checkpoint holds each episode's seed and actions."""

    saved = ("seeds", "ages", "history", "is_held")

    def __init__(self, robot: Robot, count: int, vary: Vary | None = None) -> None:
        self.vary = vary
        self._robot = robot
        self._members: list[Members] = []
        envs = [self._make() for _ in range(count)]
        self.family = self._members[0].family if self._members else None
        env, actions = envs[0], action_range(envs[0])
        self.is_mujoco, self.action_space = is_mujoco(env), cast(Box, env.action_space)
        self._envs = [seeded(env, robot) for env in envs]
        self._inner: list[Any] = [env.unwrapped for env in envs]
        self._views: list[tuple[Array, ...]] = [()] * count
        # MuJoCo computes in double precision, whatever its spaces say. A wrapper may not.
        is_bare = all(type(layer) in _BOOKKEEPING for layer in list(layers(env))[:-1])
        self._action_type = float if self.is_mujoco and is_bare else actions.dtype
        self.low, self.high = actions.low.ravel().astype(float), actions.high.ravel().astype(float)
        self.time_limit = _time_limit(env, robot)
        self.seeds = np.zeros(count, dtype=np.int64)
        self.ages = np.zeros(count, dtype=np.int64)
        self.history = np.zeros((count, self.time_limit, len(self.low)))
        self.is_held = np.zeros(count, dtype=bool)
        self._holder = Holder(partial(make_seeded, robot))

    @property
    def model(self) -> mujoco.MjModel:
        self._need_mujoco()
        return self._spare.model

    @property
    def period(self) -> float:
        return float(self._spare.dt)

    @cached_property
    def _spare(self) -> Any:
        return self._make().unwrapped

    def start(self, slot: int, seed: int) -> tuple[Array, Array]:
        self.seeds[slot], self.ages[slot], inner = seed, 0, self._inner[slot]
        self.is_held[slot] = False
        if self.family:
            self._members[slot].become(seed)
        if self.vary:
            self._need_mujoco()
            self.vary(inner.model, np.random.default_rng([seed, 1]))
        observation = np.array(self._envs[slot].reset(seed=seed)[0], dtype=float).ravel()
        if not self.is_mujoco:
            return observation, observation.copy()
        self._views[slot] = inner.data.qpos, inner.data.qvel, inner.data.warning.number
        return observation, np.concatenate(self._views[slot][:2])

    def hold(self, slot: int) -> Array:
        self.is_held[slot] = True
        return self._holder.hold(self._envs[slot], int(self.seeds[slot]))

    def advance(self, slots: Array, actions: Array) -> StepResult:
        self.history[slots, self.ages[slots]] = actions
        self.ages[slots] += 1
        count, chosen = len(slots), slots.tolist()
        given = self.as_given(actions)
        steps = [self._envs[slot].step(a)[:4] for slot, a in zip(chosen, given, strict=True)]
        columns = zip(zip(*steps, strict=True), (float, float, bool, bool), strict=True)
        observations, *ends = (np.array(c, kind).reshape(count, -1) for c, kind in columns)
        rewards, terminated, truncated = (column[:, 0] for column in ends)
        states = observations.copy()
        warned: Any = False
        if self.is_mujoco:
            *state, warnings = map(np.array, zip(*(self._views[s] for s in chosen), strict=True))
            states, warned = np.concatenate(state, axis=1), warnings[:, _BLOWN_UP].any(axis=1)
        sane = is_sane(np.column_stack([states, observations, rewards]))
        return StepResult(observations, states, rewards, terminated, truncated, warned | ~sane)

    def as_given(self, actions: Array) -> Array:
        """Rows of actions, in the type and shape that the environment takes."""
        return actions.astype(self._action_type).reshape(len(actions), *self.action_space.shape)

    def predict(self, states: Array, actions: Array) -> Array:
        """Returns the next states from the physics alone, using the actions as the controls."""
        model, env, after = self.model, self._spare, np.full_like(states, np.nan)
        data, split = env.data, model.nq
        for row, (state, action) in enumerate(zip(states, actions, strict=True)):
            mujoco.mj_resetData(model, data)
            data.time, data.qpos, data.qvel, data.ctrl = CLOCK, state[:split], state[split:], action
            mujoco.mj_step(model, data, nstep=env.frame_skip)
            if data.time > CLOCK:
                after[row] = env.state_vector()
        return after

    def restored(self) -> None:
        for slot, age in enumerate(self.ages.tolist()):
            was_held = self.is_held[slot]
            self.start(slot, int(self.seeds[slot]))
            if was_held:
                self.hold(slot)
            for action in self.history[slot, :age].copy():
                self.advance(np.array([slot]), action[None])

    def _make(self) -> Env:
        env = make_unshifted(self._robot, disable_env_checker=True)
        if self._robot.has_ranges:
            self._members.append(Members(env, self._robot))
        shift_physics(env, self._robot)
        return env

    def _need_mujoco(self) -> None:
        if not self.is_mujoco:
            raise RunError(
                f"this method needs a MuJoCo model, and {self._robot.name} is not a MuJoCo "
                "environment. Leave the method out"
            )


def _time_limit(env: Env, robot: Robot) -> int:
    """Returns the steps of the outermost time limit, or the default."""
    limits = (layer._max_episode_steps for layer in layers(env) if isinstance(layer, TimeLimit))
    if (limit := next(limits, DEFAULT_TIME_LIMIT)) > MAX_EPISODE_STEPS:
        raise InputError(
            f"the time limit of {robot.name} is {limit} steps, and at most {MAX_EPISODE_STEPS} are "
            "allowed. Set a lower one, as in `kwargs: {max_episode_steps: 1000}`",
            ("robot",),
        )
    return limit
