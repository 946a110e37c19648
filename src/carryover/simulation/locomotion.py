"""Gymnasium's v5 locomotion tasks, restated on batches of states."""

from math import inf

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.simulation.robot import Robot, State


class Runner(Robot):
    """It is paid for its speed along x, and for staying up."""

    frame_skip = 5
    control_cost: float
    reset_noise = 0.1
    alive_bonus = 1.0
    velocity_clip = inf

    def __init__(self, model: mujoco.MjModel) -> None:
        self.mj_model, self.period = model, model.opt.timestep * self.frame_skip

    def start(self, rest: State, rng: np.random.Generator) -> State:
        noise = self.reset_noise
        positions = rest.qpos + rng.uniform(-noise, noise, rest.qpos.shape)
        return State(positions, noise * rng.standard_normal(rest.qvel.shape))

    def observe(self, state: State) -> Array:
        return np.concatenate([state.qpos[:, 1:], state.qvel], axis=1)

    def reward(self, before: State, actions: Array, after: State) -> Array:
        speeds = (after.qpos[:, 0] - before.qpos[:, 0]) / self.period
        return self.pay(speeds, actions, self.ended(after))

    def pay(self, speeds: Array, actions: Array, ended: Array) -> Array:
        effort = (actions * actions).sum(axis=1)
        rewards: Array = speeds + self.alive_bonus * ~ended - self.control_cost * effort
        return rewards


class HalfCheetah(Runner):
    model = "half_cheetah.xml"
    control_cost = 0.1
    alive_bonus = 0.0


class Walker(Runner):
    model = "walker2d_v5.xml"
    frame_skip = 4
    control_cost = 1e-3
    reset_noise = 5e-3
    velocity_clip = 10.0

    def start(self, rest: State, rng: np.random.Generator) -> State:
        noise = self.reset_noise
        return State(*(part + rng.uniform(-noise, noise, part.shape) for part in rest))

    def observe(self, state: State) -> Array:
        velocities = np.minimum(np.maximum(state.qvel, -self.velocity_clip), self.velocity_clip)
        return np.concatenate([state.qpos[:, 1:], velocities], axis=1)

    def ended(self, state: State) -> Array:
        height, angle = state.qpos[:, 1], state.qpos[:, 2]
        return np.asarray(~((height > 0.8) & (height < 2.0) & (abs(angle) < 1.0)))


class Hopper(Walker):
    model = "hopper.xml"

    def ended(self, state: State) -> Array:
        height, angle = state.qpos[:, 1], state.qpos[:, 2]
        largest = abs(np.concatenate([state.qpos[:, 2:], state.qvel], axis=1)).max(axis=1)
        return np.asarray(~((height > 0.7) & (abs(angle) < 0.2) & (largest < 100)))


class Ant(Runner):
    """It also observes and pays for its contact forces, which `AntEngine` adds."""

    model = "ant.xml"
    control_cost = 0.5
    contact_cost = 5e-4

    def ended(self, state: State) -> Array:
        return np.asarray(~((state.qpos[:, 2] >= 0.2) & (state.qpos[:, 2] <= 1.0)))


LOCOMOTION: dict[str, type[Runner]] = {
    "Hopper-v5": Hopper,
    "Walker2d-v5": Walker,
    "HalfCheetah-v5": HalfCheetah,
    "Ant-v5": Ant,
}
