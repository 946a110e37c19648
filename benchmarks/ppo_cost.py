"""What PPO's settings do to the cost of a step on HalfCheetah. The time estimates are fitted to it.

OMP_NUM_THREADS=1 python benchmarks/ppo_cost.py > benchmarks/results/ppo-cost.json
"""

import json

from carryover.bench.methods import cpu_seconds
from carryover.bench.training import experiment

STEPS, TURNS = 10_000, 3
CHANGES = [
    {},
    {"environments": 1, "rollout_steps": 2048},
    {"environments": 4, "rollout_steps": 512},
    {"environments": 128, "rollout_steps": 16},
    {"minibatch": 32},
    {"epochs": 30},
    {"hidden": [256, 256]},
    {"hidden": [512, 512, 512]},
    {"environments": 5, "rollout_steps": 1000, "hidden": [170, 100, 60]},
]


def microseconds(changes):
    run = experiment("HalfCheetah-v5", STEPS, ppo=changes)
    return 1e6 * cpu_seconds(run.method.learn) / run.target_meter.steps


if __name__ == "__main__":
    turns = [[microseconds(changes) for changes in CHANGES] for _ in range(TURNS)]
    rows = [
        {"ppo": changes, "microseconds_per_step": round(min(times))}
        for changes, *times in zip(CHANGES, *turns, strict=True)
    ]
    print(json.dumps(rows, indent=2))
