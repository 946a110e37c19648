"""Gymnasium's v5 locomotion tasks, restated on batches of states."""

from math import inf

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.simulation.robot import Robot, State

_HEIGHT, _ANGLE = 1, 2
_Bounds = tuple[tuple[int | slice, float, float], ...]


class Runner(Robot):
    """A robot that is rewarded for its speed along x, and for staying upright."""

    frame_skip = 5
    control_cost: float
    reset_noise = 0.1
    alive_bonus = 1.0
    velocity_clip = inf
    healthy: _Bounds = ()
    """Entries of the positions and velocities, and the bounds that they must stay between."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self.mj_model, self.period = model, model.opt.timestep * self.frame_skip
        self._lowest, self._highest = np.full((2, model.nq + model.nv), [[-inf], [inf]])
        for entries, low, high in self.healthy:
            self._lowest[entries], self._highest[entries] = low, high

    def start(self, rest: State, rng: np.random.Generator) -> State:
        noise = self.reset_noise
        positions = rest.qpos + rng.uniform(-noise, noise, rest.qpos.shape)
        return State(positions, noise * rng.standard_normal(rest.qvel.shape))

    def observe(self, state: State) -> Array:
        return np.concatenate([state.qpos[:, 1:], state.qvel], axis=1)

    def _outcome(self, before: State, actions: Array, after: State) -> tuple[Array, Array, Array]:
        speeds, ended = (after.qpos[:, 0] - before.qpos[:, 0]) / self.period, self.ended(after)
        return self.observe(after), self.pay(speeds, actions, ended), ended

    def pay(self, speeds: Array, actions: Array, ended: Array) -> Array:
        rewards: Array = speeds - self.control_cost * np.vecdot(actions, actions)
        return np.where(ended, rewards, rewards + self.alive_bonus) if self.alive_bonus else rewards

    def ended(self, state: State) -> Array:
        if not self.healthy:
            return super().ended(state)
        values = np.concatenate(state, axis=1)
        return np.asarray(~((self._lowest < values) & (values < self._highest)).all(axis=1))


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
    healthy: _Bounds = ((_HEIGHT, 0.8, 2.0), (_ANGLE, -1.0, 1.0))

    def start(self, rest: State, rng: np.random.Generator) -> State:
        noise = self.reset_noise
        return State(*(part + rng.uniform(-noise, noise, part.shape) for part in rest))

    def observe(self, state: State) -> Array:
        velocities = np.minimum(np.maximum(state.qvel, -self.velocity_clip), self.velocity_clip)
        return np.concatenate([state.qpos[:, 1:], velocities], axis=1)


class Hopper(Walker):
    model = "hopper.xml"
    healthy = ((slice(_ANGLE, None), -100, 100), (_HEIGHT, 0.7, inf), (_ANGLE, -0.2, 0.2))


class Ant(Runner):
    """Gymnasium's Ant, without the contact forces, which `AntEngine` adds."""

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
