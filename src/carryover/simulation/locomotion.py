"""Gymnasium's v5 locomotion tasks, restated on arrays of states (positions, then velocities)."""

from dataclasses import dataclass
from math import inf

import numpy as np

from carryover.arrays import Array


@dataclass(frozen=True)
class Locomotion:
    asset: str
    frame_skip: int
    control_cost: float
    reset_noise: float
    normal_velocity_noise: bool = False
    alive_bonus: float = 0.0
    velocity_clip: float = inf
    healthy_height: tuple[float, float] = (-inf, inf)
    healthy_angle: float = inf
    healthy_state: float = inf
    time_limit: int = 1000
    contact_cost: float = 0.0
    is_free: bool = False
    """Whether the robot floats on a free joint, and observes its contact forces, as Ant does."""

    def start(self, rest: Array, size: int, seed: int) -> Array:
        """The state that Gymnasium's `reset(seed=seed)` gives, around the positions `rest`.

        `size` is the number of velocities.
        """
        rng, noise = np.random.default_rng(seed), self.reset_noise
        positions = rest + rng.uniform(-noise, noise, len(rest))
        if self.normal_velocity_noise:
            return np.concatenate([positions, noise * rng.standard_normal(size)])
        return np.concatenate([positions, rng.uniform(-noise, noise, size)])

    def observe(self, states: Array) -> Array:
        observations = states[..., 1:].copy()
        if self.velocity_clip < inf:
            velocities = observations[..., states.shape[-1] // 2 - 1 :]
            velocities.clip(-self.velocity_clip, self.velocity_clip, out=velocities)
        return observations

    def is_healthy(self, states: Array) -> Array:
        low, high = self.healthy_height
        height, angle = states[:, 1], states[:, 2]
        healthy: Array = (low < height) & (height < high) & (abs(angle) < self.healthy_angle)
        if self.healthy_state < inf:
            healthy &= abs(states[:, 2:]).max(axis=1) < self.healthy_state
        return healthy

    def reward(self, speeds: Array, actions: Array, healthy: Array) -> Array:
        effort = (actions * actions).sum(axis=1)
        rewards: Array = speeds + self.alive_bonus * healthy - self.control_cost * effort
        return rewards


LOCOMOTION = {
    "Hopper-v5": Locomotion(
        "hopper.xml",
        frame_skip=4,
        control_cost=1e-3,
        reset_noise=5e-3,
        alive_bonus=1.0,
        velocity_clip=10.0,
        healthy_height=(0.7, inf),
        healthy_angle=0.2,
        healthy_state=100.0,
    ),
    "Walker2d-v5": Locomotion(
        "walker2d_v5.xml",
        frame_skip=4,
        control_cost=1e-3,
        reset_noise=5e-3,
        alive_bonus=1.0,
        velocity_clip=10.0,
        healthy_height=(0.8, 2.0),
        healthy_angle=1.0,
    ),
    "HalfCheetah-v5": Locomotion(
        "half_cheetah.xml",
        frame_skip=5,
        control_cost=0.1,
        reset_noise=0.1,
        normal_velocity_noise=True,
    ),
    "Ant-v5": Locomotion(
        "ant.xml",
        frame_skip=5,
        control_cost=0.5,
        reset_noise=0.1,
        normal_velocity_noise=True,
        alive_bonus=1.0,
        healthy_height=(0.2, 1.0),
        contact_cost=5e-4,
        is_free=True,
    ),
}
