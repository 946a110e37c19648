"""CPU seconds of `calibrate`'s first fit, replayed from the finished study `calibration`.

OMP_NUM_THREADS=1 python benchmarks/calibration_fit.py > benchmarks/results/calibration-fit.json
"""

import json
import time
from pathlib import Path

from carryover.envs.models import quiet
from carryover.jobs.policies import read_policy
from carryover.pipeline.plan import make_plan
from carryover.transfer.experiment import Experiment


def first_fit(plan, run):
    experiment = Experiment(run.spec, read_policy(plan.folder(run.source)), lambda row: None)
    start = time.process_time()
    with quiet():
        error = experiment.method._check()["prediction_error"]
    return {
        "task": run.task,
        "seed": run.spec.seed,
        "seconds": round(time.process_time() - start - experiment.curve.seconds, 1),
        "simulator_steps": experiment.source_meter.steps,
        "held_out_error": float(f"{error:.2g}"),
    }


if __name__ == "__main__":
    plan = make_plan(Path("calibration"))
    fits = [first_fit(plan, run) for run in plan.runs if run.method == "calibrate"]
    print(json.dumps(fits, indent=2))
