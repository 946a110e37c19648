"""Training on Ant and on Gymnasium's own step, beside bare physics and Stable-Baselines3.

OMP_NUM_THREADS=1 python benchmarks/general_path.py
"""

import json
from functools import partial

import gymnasium
import mujoco
import numpy as np
from mujoco.rollout import Rollout

from carryover.bench.contenders import sb3, sb3_iteration
from carryover.bench.training import Training, race
from carryover.shifts.settings import Robot
from carryover.simulation.simulator import simulate, stack


def bare_physics(robot):
    """One `mujoco.rollout` call on the states and actions of 2,048 steps of random actions."""
    env, rng = gymnasium.make(robot).unwrapped, np.random.default_rng(0)
    simulator = simulate(Robot(name=robot), 32, rng)
    low, high = simulator.engine.low, simulator.engine.high
    steps = stack([simulator.step(rng.uniform(low, high, (32, len(low)))) for _ in range(64)])
    states, actions = (np.concatenate(column) for column in (steps.states, steps.actions))
    start = np.column_stack([np.zeros(len(states)), states])
    controls = np.repeat(actions[:, None], env.frame_skip, axis=1)
    rollout, data = Rollout(nthread=0), mujoco.MjData(env.model)
    return lambda: len(rollout.rollout(env.model, data, start, controls)[0])


if __name__ == "__main__":
    rows = []
    for robot in ("InvertedPendulum-v5", "Swimmer-v5", "Ant-v5"):
        systems = {
            "carryover": Training(robot).iteration,
            "physics": bare_physics(robot),
            "sb3-matched": partial(sb3_iteration, sb3(robot, matched=True)),
        }
        rows.append({"robot": robot, **race(systems, list(systems), turns=5)})
    print(json.dumps(rows, indent=2))
