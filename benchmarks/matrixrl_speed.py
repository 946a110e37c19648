"""MatrixRL's speed, memory and scaling, in process CPU time.

OMP_NUM_THREADS=1 python benchmarks/matrixrl_speed.py > benchmarks/results/matrixrl-speed.json
"""

import json
import os
import resource
import sys
import time

from carryover.matrixrl.agent import Trial, score
from carryover.matrixrl.estimators import no_bias
from carryover.matrixrl.families import build_family
from carryover.matrixrl.family_settings import AnyFamily, LowRank, RiverSwim
from carryover.matrixrl.settings import NO_BIAS_SCALE

TASKS = 40


def seconds(spec: AnyFamily, repeats: int = 1) -> float:
    """The least time to estimate, plan, act and evaluate the exact regret on all tasks."""
    family = build_family(spec)
    prior = no_bias(family.world, [], None)
    trials = [Trial(task, prior, NO_BIAS_SCALE) for task in family.tasks(TASKS, 1000)]
    times = []
    for _ in range(repeats):
        start = time.process_time()
        score(family.world, trials)
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    load = os.getloadavg()[0]
    # Short and long runs alternate, so that a busy neighbour slows both alike.
    rounds = [
        (seconds(RiverSwim(episodes=300), repeats=5), seconds(RiverSwim(episodes=3000)))
        for _ in range(3)
    ]
    short, long = map(min, zip(*rounds, strict=True))
    large = seconds(LowRank(states=2000, actions=4, d=16, episodes=20))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    results = {
        "cores": os.cpu_count(),
        "load_before": round(load, 1),
        "riverswim_steps_per_second": round(TASKS * 300 * 20 / short),
        "time_for_ten_times_the_episodes": round(long / short, 1),
        "low_rank_2000_states_steps_per_second": round(TASKS * 20 * 20 / large),
        "peak_megabytes": round(peak / (1e6 if sys.platform == "darwin" else 1e3)),
    }
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
