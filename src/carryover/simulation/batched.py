"""The fast path: all robots advance in one `mujoco.rollout` call.

Gymnasium starts MuJoCo's solver from the previous step's solution, and a rollout does not. Given
the same start, one step of each matches to 1e-9.
"""

import copy
import math

import mujoco
import numpy as np
from mujoco.rollout import Rollout

from carryover.arrays import Array
from carryover.shifts.blueprint import Origin
from carryover.shifts.family import Family
from carryover.simulation.engine import CLOCK, StepResult, Vary, is_sane
from carryover.simulation.holding import resting_controls
from carryover.simulation.locomotion import Ant
from carryover.simulation.models import changed_model, moved_pose
from carryover.simulation.robot import Robot, State, first_state, observations


class Stepper:
    """Simulates one or more control steps from any given states."""

    def __init__(self, model: mujoco.MjModel, period: float) -> None:
        self.frames = round(period / model.opt.timestep)
        self.period: float = model.opt.timestep * self.frames
        self.data, self._rollout = mujoco.MjData(model), Rollout(nthread=0)
        self._width = mujoco.mj_stateSize(model, mujoco.mjtState.mjSTATE_FULLPHYSICS)

    def __call__(
        self, models: list[mujoco.MjModel], states: Array, actions: Array
    ) -> tuple[Array, Array]:
        """Returns the states after each action, (robots, steps, ...), and which did not diverge."""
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
        """Returns True if a quick test shows that no robot diverged. False is inconclusive."""
        is_on_time = all(abs(time - CLOCK - self.period) < 1e-9 for time in set(times))
        return is_on_time and bool(np.vdot(states, states) < mujoco.mjMAXVAL**2)

    def paths(self, model: mujoco.MjModel, states: Array, actions: Array) -> Array:
        """Returns the states after each action under one `model`, with NaN where it diverges."""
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
        """Draws each episode's model from `family`, whose model was compiled from `origin`."""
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


class AntEngine(BatchedEngine):
    """Ant observes contact forces, which `mujoco.rollout` cannot give.

    So its robots take turns on one `MjData`. Each keeps its solver's warm start, as in Gymnasium.
    """

    saved = ("warm_starts", "distances")

    robot: Ant

    def __init__(self, robot: Ant, rest: State, count: int, vary: Vary | None = None) -> None:
        super().__init__(robot, rest, count, vary)
        self.warm_starts = np.zeros((count, self.model.nv))
        # The torso's x as MuJoCo last computed it, which is within the step, not at its end.
        self.distances = np.zeros(count)

    def start(self, slot: int, seed: int) -> tuple[Array, Array]:
        _, state = super().start(slot, seed)
        model, data = self._models[slot], self._stepper.data
        mujoco.mj_resetData(model, data)
        data.qpos, data.qvel = state[: model.nq], state[model.nq :]
        mujoco.mj_forward(model, data)
        self.warm_starts[slot], self.distances[slot] = data.qacc_warmstart, data.xpos[1, 0]
        return np.concatenate([state[2:], data.cfrc_ext[1:].clip(-1, 1).ravel()]), state

    def advance(self, slots: Array, actions: Array) -> StepResult:
        task, data, split = self.robot, self._stepper.data, self.model.nq
        states, warm_starts = self.states[slots], self.warm_starts[slots]
        positions, velocities = states[:, :split], states[:, split:]
        forces = np.empty((len(slots), *data.cfrc_ext.shape))
        distances, times = np.empty((2, len(slots)))
        qpos, qvel, warm_start, controls = data.qpos, data.qvel, data.qacc_warmstart, data.ctrl
        for row, slot in enumerate(slots.tolist()):
            data.time, controls[:], warm_start[:] = CLOCK, actions[row], warm_starts[row]
            qpos[:], qvel[:] = positions[row], velocities[row]
            mujoco.mj_step(self._models[slot], data, task.frame_skip)
            mujoco.mj_rnePostConstraint(self._models[slot], data)
            positions[row], velocities[row], warm_starts[row] = qpos, qvel, warm_start
            forces[row], distances[row], times[row] = data.cfrc_ext, data.xpos[1, 0], data.time
        speeds = (distances - self.distances[slots]) / self.period
        self.states[slots], self.warm_starts[slots] = states, warm_starts
        self.distances[slots] = distances
        forces = forces.clip(-1, 1).reshape(len(slots), -1)
        ended = task.ended(self._state(states))
        rewards = task.pay(speeds, actions, ended) - task.contact_cost * (forces**2).sum(1)
        # The first six forces are those on the world.
        observations = np.concatenate([states[:, 2:], forces[:, 6:]], axis=1)
        sane = (abs(times - CLOCK - self.period) < 1e-9) & is_sane(observations)
        return StepResult(observations, states, rewards, ended, np.zeros_like(sane), ~sane)
