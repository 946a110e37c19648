"""The fast path: all robots advance in one `mujoco.rollout` call."""

import copy
import math

import mujoco
import numpy as np
from mujoco.rollout import Rollout

from carryover.arrays import Array
from carryover.shifts.blueprint import Origin
from carryover.shifts.family import Family
from carryover.simulation.engine import CLOCK, StepResult, Vary, is_sane
from carryover.simulation.models import changed_model, moved_pose
from carryover.simulation.resting import resting_controls
from carryover.simulation.robot import Robot, State, first_state, observations


class Stepper:
    """The physics of one or more control steps, from any states."""

    def __init__(self, model: mujoco.MjModel, period: float) -> None:
        self.frames = round(period / model.opt.timestep)
        self.period: float = model.opt.timestep * self.frames
        self.data, self._rollout = mujoco.MjData(model), Rollout(nthread=0)
        self._width = mujoco.mj_stateSize(model, mujoco.mjtState.mjSTATE_FULLPHYSICS)

    def __call__(
        self, models: list[mujoco.MjModel], states: Array, actions: Array
    ) -> tuple[Array, Array]:
        """The state after each of `actions`, as (robots, steps, ...), and whether it is sane."""
        (count, size), frames = states.shape, self.frames
        start = np.zeros((count, self._width))
        start[:, 0], start[:, 1 : size + 1] = CLOCK, states
        controls = actions.repeat(frames, axis=1).astype(float, copy=False)
        path = np.empty((count, length := controls.shape[1], self._width))
        self._rollout.rollout(
            models, [self.data], start, controls, nstep=length, state=path, skip_checks=True
        )
        path = path[:, frames - 1 :: frames]
        after = path[..., 1 : size + 1].copy()
        # A rollout also stops early at any other warning, such as one for a NaN control.
        if length == frames and self._are_all_sane(path[:, 0, 0].tolist(), after):
            return after, np.ones((count, 1), dtype=bool)
        due = CLOCK + self.period * np.arange(1, path.shape[1] + 1)
        return after, (abs(path[..., 0] - due) < 1e-9) & is_sane(after)

    def _are_all_sane(self, times: list[float], states: Array) -> bool:
        """A quick test for the usual case."""
        is_on_time = all(abs(time - CLOCK - self.period) < 1e-9 for time in set(times))
        return is_on_time and bool(np.vdot(states, states) < mujoco.mjMAXVAL**2)

    def paths(self, model: mujoco.MjModel, states: Array, actions: Array) -> Array:
        """The same under one model, with NaN where it diverges."""
        after, sane = self([model] * len(states), states, actions)
        after[~sane] = np.nan
        return after


class BatchedEngine:
    saved: tuple[str, ...] = ("states", "seeds")
    is_mujoco = True

    def __init__(self, robot: Robot, rest: State, count: int, vary: Vary | None = None) -> None:
        """`rest` is the state around which episodes start."""
        self.robot, self.model, self.vary, self._rest = robot, robot.mj_model, vary, rest
        model = self.model
        self.low, self.high = model.actuator_ctrlrange.astype(np.float32).astype(float).T
        self.time_limit = robot.time_limit
        self.states = np.zeros((count, model.nq + model.nv))
        self.seeds = np.zeros(count, dtype=np.int64)
        self._models = [copy.copy(model) if vary else model for _ in range(count)]
        self.family: Family | None = None
        self._stepper, self._split = Stepper(model, robot.period), model.nq
        self.period = self._stepper.period

    def draw_from(self, family: Family, origin: Origin) -> None:
        """`origin` is what the family's unshifted model was compiled from."""
        self.family, self._origin = family, origin

    def start(self, slot: int, seed: int) -> tuple[Array, Array]:
        self.seeds[slot] = seed
        self._vary(slot)
        rest = self._rest
        if self.family:
            rest = State(moved_pose(rest.qpos, self.model, self._models[slot]), rest.qvel)
        state = self.states[slot] = first_state(self.robot, rest, np.random.default_rng(seed))
        return self.observe(state[None])[0], state

    def hold(self, slot: int) -> Array:
        controls = resting_controls(self._models[slot], self.states[[slot], : self._split])
        return np.asarray(controls[0].clip(self.low, self.high))

    def advance(self, slots: Array, actions: Array) -> StepResult:
        before = self.states.take(slots, axis=0)
        models = [self._models[slot] for slot in slots.tolist()]
        path, sane = self._stepper(models, before, actions[:, None])
        after = self.states[slots] = path[:, 0]
        state = self._state(after)
        seen, rewards, ended = self.robot._outcome(self._state(before), actions, state)
        diverged = ~sane[:, 0]
        if not math.isfinite(np.vdot(seen, seen) + np.vdot(rewards, rewards)):
            diverged |= ~np.isfinite(rewards + seen.sum(axis=1))
        return StepResult(seen, after, rewards, ended, np.zeros(len(ended), dtype=bool), diverged)

    def observe(self, states: Array) -> Array:
        return observations(self.robot, self._state(states))

    def predict(self, states: Array, actions: Array) -> Array:
        return self._stepper.paths(self.model, states, actions[:, None])[:, 0]

    def restored(self) -> None:
        for slot in range(len(self.seeds)):
            self._vary(slot)

    def _vary(self, slot: int) -> None:
        if self.family and self.family.varies_model:
            member = self.family.member(int(self.seeds[slot])).robot
            self._models[slot] = changed_model(
                copy.copy(self.family.unshifted), self._origin, member
            )
        if self.vary:
            self.vary(self._models[slot], np.random.default_rng([self.seeds[slot], 1]))

    def _state(self, states: Array) -> State:
        return State(states[:, : self._split], states[:, self._split :])
