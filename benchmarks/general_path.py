"""Training on robots that take Gymnasium's own step, beside bare physics and Stable-Baselines3.

OMP_NUM_THREADS=1 python benchmarks/general_path.py > benchmarks/results/general-path.json
"""

import json

from carryover.bench.peers import rate_of
from carryover.bench.training import Training, race

if __name__ == "__main__":
    rows = []
    for robot in ("InvertedPendulum-v5", "Swimmer-v5"):
        ours = Training(robot)
        systems = {"carryover": ours.iteration, "physics": ours.physics}
        rates = race(systems, list(systems), turns=5)
        rows.append({"robot": robot, **rates, "sb3-matched": rate_of("sb3", robot, "ppo-matched")})
    print(json.dumps(rows, indent=2))
