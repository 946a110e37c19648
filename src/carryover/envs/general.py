"""The general path: any Gymnasium MuJoCo robot, advanced by its own `step`."""

from functools import cached_property
from typing import Any

import mujoco
import numpy as np
from gymnasium.spaces import Box

from carryover.arrays import Array
from carryover.envs.engine import CLOCK, Outcome, Vary, is_sane
from carryover.envs.environment import Env, make_unshifted, shift_physics
from carryover.errors import InputError
from carryover.study.shift import Robot

DEFAULT_TIME_LIMIT = 1000
_BLOWN_UP = [
    int(getattr(mujoco.mjtWarning, f"mjWARN_BAD{name}"))
    for name in ("QPOS", "QVEL", "QACC", "CTRL")
]


class GeneralEngine:
    """An environment may hide any state, so a checkpoint holds each episode's seed and actions."""

    saved = ("seeds", "ages", "history")

    def __init__(self, robot: Robot, count: int, vary: Vary | None = None) -> None:
        self.vary = vary
        self._robot = robot
        self._envs = [self._make() for _ in range(count)]
        self._inner: list[Any] = [env.unwrapped for env in self._envs]
        env = self._envs[0]
        actions, observations = env.action_space, env.observation_space
        if not (isinstance(actions, Box) and actions.is_bounded() and _is_vector(observations)):
            message = (
                f"{robot.name!r} needs a flat Box of observations and a bounded one of actions"
            )
            raise InputError(message, ("robot",))
        self.low, self.high = actions.low.astype(float), actions.high.astype(float)
        self.time_limit = (env.spec and env.spec.max_episode_steps) or DEFAULT_TIME_LIMIT
        self.seeds = np.zeros(count, dtype=np.int64)
        self.ages = np.zeros(count, dtype=np.int64)
        self.history = np.zeros((count, self.time_limit, len(self.low)))
        self.model = self._spare.model

    @cached_property
    def _spare(self) -> Any:
        return self._make().unwrapped

    def start(self, slot: int, seed: int) -> tuple[Array, Array]:
        self.seeds[slot], self.ages[slot] = seed, 0
        if self.vary:
            self.vary(self._inner[slot].model, np.random.default_rng([seed, 1]))
        observation, _ = self._envs[slot].reset(seed=seed)
        return np.array(observation, dtype=float), self._inner[slot].state_vector()

    def advance(self, slots: Array, actions: Array) -> Outcome:
        self.history[slots, self.ages[slots]] = actions
        self.ages[slots] += 1
        rows = [self._step(slot, action) for slot, action in zip(slots, actions, strict=True)]
        observations, states, rewards, terminated, truncated, warned = map(
            np.array, zip(*rows, strict=True)
        )
        sane = is_sane(np.column_stack([states, observations, rewards]))
        return Outcome(observations, states, rewards, terminated, truncated, warned | ~sane)

    def predict(self, states: Array, actions: Array) -> Array:
        """Physics alone, with the actions as the controls."""
        env, after = self._spare, np.full_like(states, np.nan)
        data, split = env.data, self.model.nq
        for row, (state, action) in enumerate(zip(states, actions, strict=True)):
            mujoco.mj_resetData(self.model, data)
            data.time, data.qpos, data.qvel, data.ctrl = CLOCK, state[:split], state[split:], action
            mujoco.mj_step(self.model, data, nstep=env.frame_skip)
            if data.time > CLOCK:
                after[row] = env.state_vector()
        return after

    def restored(self) -> None:
        for slot, (seed, age) in enumerate(
            zip(self.seeds.tolist(), self.ages.tolist(), strict=True)
        ):
            self.start(slot, seed)
            self.ages[slot] = age
            for action in self.history[slot, :age]:
                self._step(slot, action)

    def _make(self) -> Env:
        env = make_unshifted(self._robot, disable_env_checker=True)
        shift_physics(env, self._robot)
        return env

    def _step(self, slot: int, action: Array) -> tuple[Array, Array, float, bool, bool, bool]:
        observation, reward, terminated, truncated, _ = self._envs[slot].step(action)
        inner = self._inner[slot]
        warned = inner.data.warning.number[_BLOWN_UP].any()
        return observation, inner.state_vector(), float(reward), terminated, truncated, warned


def _is_vector(space: object) -> bool:
    return isinstance(space, Box) and len(space.shape) == 1
