"""The fast path: all robots advance in one `mujoco.rollout` call."""

import copy

import mujoco
import numpy as np
from mujoco.rollout import Rollout

from carryover.arrays import Array
from carryover.simulation.engine import CLOCK, Outcome, Vary, is_sane
from carryover.simulation.locomotion import Locomotion


class BatchedEngine:
    saved: tuple[str, ...] = ("states", "seeds")
    is_mujoco = True

    def __init__(
        self, task: Locomotion, model: mujoco.MjModel, count: int, vary: Vary | None = None
    ) -> None:
        self.task, self.model, self.vary = task, model, vary
        self.low, self.high = model.actuator_ctrlrange.astype(np.float32).astype(float).T
        self.time_limit = task.time_limit
        self.states = np.zeros((count, model.nq + model.nv))
        self.seeds = np.zeros(count, dtype=np.int64)
        self._models = [copy.copy(model) if vary else model for _ in range(count)]
        self._data = [mujoco.MjData(model)]
        self._rollout = Rollout(nthread=0)
        self.period = model.opt.timestep * task.frame_skip
        self._width = mujoco.mj_stateSize(model, mujoco.mjtState.mjSTATE_FULLPHYSICS)

    def start(self, slot: int, seed: int) -> tuple[Array, Array]:
        self.seeds[slot] = seed
        self._vary(slot)
        state = self.states[slot] = self.task.start(self.model.qpos0, self.model.nv, seed)
        return self.task.observe(state), state

    def advance(self, slots: Array, actions: Array) -> Outcome:
        before = self.states[slots]
        models = [self._models[i] for i in slots] if self.vary else [self.model] * len(slots)
        after, sane = self._physics(models, before, actions)
        self.states[slots] = after
        healthy = self.task.is_healthy(after)
        rewards = self.task.reward((after[:, 0] - before[:, 0]) / self.period, actions, healthy)
        never = np.zeros(len(slots), dtype=bool)
        return Outcome(self.task.observe(after), after, rewards, ~healthy, never, ~sane)

    def predict(self, states: Array, actions: Array) -> Array:
        after, sane = self._physics([self.model] * len(states), states, actions)
        after[~sane] = np.nan
        return after

    def restored(self) -> None:
        for slot in range(len(self.seeds)):
            self._vary(slot)

    def _vary(self, slot: int) -> None:
        if self.vary:
            self.vary(self._models[slot], np.random.default_rng([self.seeds[slot], 1]))

    def _physics(
        self, models: list[mujoco.MjModel], states: Array, actions: Array
    ) -> tuple[Array, Array]:
        (count, size), frames = states.shape, self.task.frame_skip
        start = np.zeros((count, self._width))
        start[:, 0], start[:, 1 : size + 1] = CLOCK, states
        controls = np.empty((count, frames, self.model.nu))
        controls[:] = actions[:, None]
        path = np.empty((count, frames, self._width))
        self._rollout.rollout(
            models, self._data, start, controls, nstep=frames, state=path, skip_checks=True
        )
        after = path[:, -1, 1 : size + 1].copy()
        # A rollout also stops early at any other warning, such as one for a NaN control.
        on_time = abs(path[:, -1, 0] - CLOCK - self.period) < 1e-9
        return after, on_time & is_sane(after)
