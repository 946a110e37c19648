import numpy as np
import pandas as pd
import pytest

from carryover.analysis.sweeps import sweep_tables
from carryover.study.load import load_study
from carryover.study.study import Swept
from carryover.workflow.jobs.latex import every_table


def test_the_best_over_all_tasks_is_not_set_by_the_task_with_the_largest_returns(tables_of, write):
    gains = {"fat-cheetah": {1: 5000, 2: 4500}, "grippy-hopper": {1: 20, 2: 100}}

    def returns(run, steps):
        gain = 0 if run.method == "source" else gains[run.task][run.spec.method.beta_rate]
        return np.full(len(steps), gain - 100.0)

    study = f"seeds: 2\ntransfer:\n  tasks: {list(gains)}\n  methods:\n"
    study += "    atl: {beta_rate: {sweep: [1, 2]}}"
    best = (tables := tables_of(study, returns=returns))["best"]
    assert best[["task", "method", "setting", "runner_up"]].to_numpy().tolist() == [
        ["*", "atl@beta_rate=2", "beta_rate=2", "beta_rate=1"],
        ["fat-cheetah", "atl@beta_rate=1", "beta_rate=1", "beta_rate=2"],
        ["grippy-hopper", "atl@beta_rate=2", "beta_rate=2", "beta_rate=1"],
    ]
    assert best["value"].tolist() == pytest.approx([(0.9 + 1) / 2, 4900, 0])
    assert best["margin"].tolist() == pytest.approx([0.95 - 0.6, 500, 80])

    noisy = best[1:].assign(value=[357.2, 1.27], low=[-709.8, -9.73], high=[1424.2, 12.27])
    printed = every_table(load_study(write(study))[0], tables | {"best": noisy})["best"]
    assert [row[4] for row in printed.rows] == ["357 ± 1067", "1 ± 11"]
    assert "so report it on fresh seeds" in printed.caption


def test_a_swept_family_is_best_at_its_lowest_regret_for_each_method():
    swept = [
        Swept(part="meta", axis="task", label=f"f@n={n}", base="f", values={"n": n}) for n in (1, 2)
    ]
    regrets = {("f@n=1", "a"): 5, ("f@n=2", "a"): 3, ("f@n=1", "b"): 1, ("f@n=2", "b"): 9}
    rows = [(*pair, seed, regret + seed) for pair, regret in regrets.items() for seed in (0, 1)]
    scores = pd.DataFrame(rows, columns=["task", "method", "seed", "score"])
    best = sweep_tables(swept, scores.assign(part="meta", metric="transfer_regret"))["best"]
    found = best[["method", "task", "value", "margin"]].to_numpy().tolist()
    assert found == [["a", "f@n=2", 3.5, 2], ["b", "f@n=1", 1.5, 8]]
