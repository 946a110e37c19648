"""Ant on the batched simulator.

Ant observes contact forces, which `mujoco.rollout` cannot give. So its robots take turns on one
`MjData`, and all that follows the physics is computed on arrays. Each robot keeps its solver's
warm start, as in Gymnasium, whose steps these equal.
"""

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.simulation.batched import BatchedEngine
from carryover.simulation.engine import CLOCK, StepResult, Vary, is_sane
from carryover.simulation.locomotion import Ant
from carryover.simulation.robot import State


class AntEngine(BatchedEngine):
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
