"""Curves that were not run here, in the forms that the study's own runs have."""

import numpy as np
import pandas as pd

from carryover.analysis.runs import Groups, Run
from carryover.study.study import Study


def with_external(study: Study, own: Groups) -> Groups:
    """Their random policy's return is the one that the study's own runs measured on the task."""
    groups = dict(own)
    for method, tasks in study.external.items():
        for task, curves in tasks.items():
            measured = next(runs for (name, _), runs in own.items() if name == task)
            random = np.mean([run.row["random_return"] for run in measured])
            row = {"task": task, "method": method, "random_return": random}
            steps, on_grid = np.array(curves.steps), np.ones(len(curves.steps), bool)
            groups[task, method] = [
                Run(row | {"seed": seed}, steps, np.array(returns), on_grid, is_external=True)
                for seed, returns in curves.returns.items()
            ]
    return dict(sorted(groups.items()))


def external_curves(study: Study) -> pd.DataFrame:
    """Their rows of `curves.csv`."""
    rows = [
        (task, method, seed, steps, value)
        for method, tasks in study.external.items()
        for task, curves in tasks.items()
        for seed, returns in curves.returns.items()
        for steps, value in zip(curves.steps, returns, strict=True)
    ]
    return pd.DataFrame(rows, columns=["task", "method", "seed", "steps", "return"])
