"""PPO on a `carryover.Robot`, beside bare physics and the same robot on Gymnasium's own step.

OMP_NUM_THREADS=1 python benchmarks/own_robots.py > benchmarks/results/own-robots.json
"""

import json
from pathlib import Path
from unittest.mock import patch

import gymnasium
import numpy as np

import carryover
from carryover.bench.training import PpoTimer, race
from carryover.inputs.files import UserCode
from carryover.shifts.settings import Robot

ASSETS = Path(gymnasium.__file__).parent / "envs/mujoco/assets"


class Pendulum(carryover.Robot):
    model, period, time_limit = str(ASSETS / "inverted_pendulum.xml"), 0.04, 250

    def observe(self, state):
        return {"cos": np.cos(state.qpos), "sin": np.sin(state.qpos), "speed": state.qvel}

    def reward(self, before, actions, after):
        return np.cos(after.qpos[:, 1]) - 0.01 * actions[:, 0] ** 2


class Quadruped(carryover.Robot):
    model, period = str(ASSETS / "ant.xml"), 0.05

    def observe(self, state):
        return {"pose": state.qpos[:, 2:], "speed": state.qvel}

    def reward(self, before, actions, after):
        return 1 + after.qvel[:, 0] - 0.1 * np.sum(actions**2, axis=1)

    def ended(self, state):
        return abs(state.qpos[:, 2] - 0.6) > 0.4


def measured(name):
    code = UserCode.find(f"own_robots:{name}", Path(__file__).parent.absolute())
    batched = PpoTimer(robot := Robot(name=name, registered_by=code))
    with patch("carryover.simulation.simulator.batched_engine", return_value=None):
        general = PpoTimer(robot)
    systems = {
        "batched": batched.iteration,
        "physics": batched.physics,
        "general": general.iteration,
    }
    return {"robot": name, **race(systems, list(systems), turns=10)}


if __name__ == "__main__":
    print(json.dumps([measured(name) for name in ("Pendulum", "Quadruped")], indent=2))
