"""How much of the variance between a study's seeds is the evaluation's own.

python benchmarks/evaluation_noise.py quick > benchmarks/results/evaluation-noise.json

The study must have run. Each run that learns is trained again, and every policy on its curve is
scored a second time, from other start states.
"""

from carryover.workflow.processes import start_process

start_process()

import json  # noqa: E402
import multiprocessing  # noqa: E402
import sys  # noqa: E402
from pathlib import Path  # noqa: E402

import pandas as pd  # noqa: E402

from carryover.transfer.evaluation import Evaluator  # noqa: E402
from carryover.transfer.experiment import Experiment  # noqa: E402
from carryover.transfer.policies import source_policy_of  # noqa: E402
from carryover.workflow.plan import make_plan  # noqa: E402

OTHER_SEEDS = 5000
PLAN = make_plan(Path(sys.argv[1]))


def scored_twice(place):
    run = PLAN.runs[place]
    spec, source = run.spec, PLAN.folder(run.source) if run.source else None
    experiment = Experiment(spec, source_policy_of(spec, source), lambda scalars: None)
    curve, seed, episodes = experiment.curve, spec.seed + OTHER_SEEDS, spec.evaluation
    curve._evaluator = Evaluator(spec.target, seed, episodes.episodes)
    curve._final = Evaluator(spec.target, seed, episodes.final_episodes)
    experiment.run()
    curves = pd.read_csv(PLAN.folder(run) / "curve.csv"), pd.DataFrame(curve.rows())
    first, second = (each.query("on_grid == 1")["return"] for each in curves)
    return [
        (run.task, run.method, "area", first.mean(), second.mean()),
        (run.task, run.method, "final_return", first.iloc[-1], second.iloc[-1]),
    ]


def noise_share(seeds):
    noise = (seeds["first"] - seeds["second"]).pow(2).mean() / 2
    return round(noise / seeds[["first", "second"]].var().mean(), 3)


if __name__ == "__main__":
    learning = [
        place
        for place, run in enumerate(PLAN.runs)
        if run.part == "transfer" and run.method not in ("source", "zero-shot")
    ]
    with multiprocessing.get_context("fork").Pool() as pool:
        rows = [row for pair in pool.map(scored_twice, learning) for row in pair]
    scores = pd.DataFrame(rows, columns=["task", "method", "metric", "first", "second"])
    shares = scores.groupby(["metric", "task", "method"]).apply(noise_share)
    print(json.dumps(shares.rename("share").reset_index().to_dict("records"), indent=2))
