"""Training on Gymnasium's own step, beside Stable-Baselines3 with matched settings.

OMP_NUM_THREADS=1 python benchmarks/general_path.py
"""

import json
from functools import partial

from carryover.bench.contenders import sb3, sb3_iteration
from carryover.bench.training import Training, race

if __name__ == "__main__":
    rows = []
    for robot in ("InvertedPendulum-v5", "Swimmer-v5", "Ant-v5"):
        systems = {
            "carryover": Training(robot).iteration,
            "sb3-matched": partial(sb3_iteration, sb3(robot, matched=True)),
        }
        rows.append({"robot": robot, **race(systems, list(systems), turns=3)})
    print(json.dumps(rows, indent=2))
