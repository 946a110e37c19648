"""PPO with a drawn robot for each episode and a history, beside plain PPO.

OMP_NUM_THREADS=1 python benchmarks/family_speed.py > benchmarks/results/family-speed.json
"""

import json

from carryover.bench.training import PpoTimer, race
from carryover.shifts.settings import Robot, Shift

RANGES = {
    "total_mass": {"uniform": ["x0.5", "x2"]},
    "gear": {"uniform": ["x0.7", "x1.3"], "each": True},
    "action_delay": {"choice": [0, 1]},
}

if __name__ == "__main__":
    family = Robot(name="HalfCheetah-v5", history=4).shifted(Shift(**RANGES))
    systems = {"plain": PpoTimer("HalfCheetah-v5").iteration, "family": PpoTimer(family).iteration}
    print(json.dumps(race(systems, list(systems), turns=40), indent=2))
