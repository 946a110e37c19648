"""Where an iteration of plain PPO spends its CPU time, early in training.

OMP_NUM_THREADS=1 python benchmarks/time_shares.py > benchmarks/results/time-shares.json
"""

import json
import time
from collections import Counter
from types import SimpleNamespace

from carryover.bench.training import experiment

ITERATIONS = 20
# Ant is left out, as its physics does not go through `mujoco.rollout`.
ROBOTS = ("Hopper-v5", "Walker2d-v5", "HalfCheetah-v5")


def shares(robot):
    method, spent = experiment(robot, 1_000_000).method, Counter()

    def timed(name, function):
        def call(*arguments, **options):
            start = time.process_time()
            result = function(*arguments, **options)
            spent[name] += time.process_time() - start
            return result

        return call

    learner, stepper = method.learner, method.learner.robots._simulator.engine._stepper
    stepper._rollout = SimpleNamespace(rollout=timed("physics", stepper._rollout.rollout))
    learner.collect = timed("collect", learner.collect)
    learner._update = timed("update", learner._update)
    for _ in range(ITERATIONS):
        timed("all", learner.iterate)(method, method.context.target.remaining, method.progress)
    parts = {
        "physics": spent["physics"],
        "acting": spent["collect"] - spent["physics"],
        "update": spent["update"],
        "rest": spent["all"] - spent["collect"] - spent["update"],
    }
    return {"robot": robot} | {name: round(part / spent["all"], 3) for name, part in parts.items()}


if __name__ == "__main__":
    print(json.dumps([shares(robot) for robot in ROBOTS], indent=2))
