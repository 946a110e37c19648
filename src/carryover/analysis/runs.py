"""A study's runs, grouped by task and method. A missing run is an error."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from carryover.analysis.files import Tables
from carryover.analysis.forgetting import source_scores
from carryover.arrays import Array
from carryover.errors import InputError
from carryover.store.folder import StoredRun, open_run
from carryover.study.index import SOURCE, Entry, Index
from carryover.study.study import Study

EARLY_EPISODES = 100


@dataclass(frozen=True)
class RunCurve:
    """A transfer run's row of `runs.csv`, and its evaluations. `on_grid` marks the even grid's."""

    row: dict[Any, Any]
    steps: Array
    returns: Array
    on_grid: Array
    is_external: bool = False
    """Whether it was run elsewhere. Its seed then cannot be paired with ours."""


Groups = dict[tuple[str, str], list[RunCurve]]
"""Runs by task and method, both sorted, and then in the order of their seeds."""


def open_runs(index: Index, results: Path) -> dict[Entry, StoredRun]:
    """Verify that every run of the study is there and whole."""
    require_every_run(index.study, ((run.task, run.method, run.seed) for run in index.runs))
    entries = sorted(index.runs, key=lambda e: (e.part, e.task, e.method, e.seed, e.key))
    stored = {entry: open_run(results / entry.path) for entry in entries}
    for entry, run in stored.items():
        if run.key != entry.key:
            raise InputError(
                f"{run.folder} holds the run {run.key}, not {entry.key}. "
                "Delete that folder and run the study again"
            )
    return stored


def require_every_run(study: Study, found: Iterable[tuple[Any, ...]]) -> None:
    """Raises InputError unless `found` has a (task, method, seed) for each run of the study."""
    wanted = set[tuple[str, str, int]]()
    if study.transfer:
        for task in study.transfer.tasks:
            wanted |= {*product([task], study.transfer.on(task).methods, study.seeds)}
    if study.meta:
        wanted |= {*product(study.meta.families, study.meta.methods, study.seeds)}
    if missing := wanted - {*found}:
        task, method, seed = min(missing)
        raise InputError(
            f"{len(missing)} of the study's runs are missing, such as {method} on {task} with "
            f"seed {seed}. Tables need every run: run the study again"
        )


def group_names(runs: pd.DataFrame) -> "pd.Series[str]":
    """Returns each run's task. Variants of one source robot are named after a task they serve."""
    served = runs.sort_values("task").drop_duplicates("source_key").set_index("source_key")["task"]
    first = runs["key"].map(served.to_dict()).fillna("no task").where(runs["method"] == SOURCE)
    has_variants = first.notna() & (first.groupby(runs["task"]).transform("nunique") > 1)
    return runs["task"].mask(has_variants, runs["task"] + " (for " + first.astype(str) + ")")


def read_groups(tables: Tables) -> tuple[Groups, Groups]:
    """The runs on target tasks, and the runs that trained their source policies."""
    both = (tables["curves"].assign(on_grid=True), tables["early_curves"].assign(on_grid=False))
    points = pd.concat(both).sort_values("steps", kind="stable")
    places = points.groupby(["task", "method", "key"]).indices
    columns = [
        points[name].to_numpy(kind)
        for name, kind in (("steps", np.int64), ("return", float), ("on_grid", bool))
    ]
    runs = tables["runs"][tables["runs"]["part"] == "transfer"]
    runs = runs.assign(group=group_names(runs)).sort_values(["group", "method", "seed"])
    targets: Groups = defaultdict(list)
    sources: Groups = defaultdict(list)
    on_source = source_scores(tables)
    for row in runs.to_dict("records"):
        row.update(on_source.get((row["task"], row["method"], row["seed"]), {}))
        if (at := places.get((row["task"], row["method"], row["key"]))) is None:
            raise InputError(f"curves.csv has no row for the run {row['path']}")
        groups = sources if row["method"] == SOURCE else targets
        steps, returns, on_grid = (cells[at] for cells in columns)
        groups[row["group"], row["method"]].append(RunCurve(row, steps, returns, on_grid))
    return dict(targets), dict(sources)


def final_rows(regret: pd.DataFrame) -> pd.DataFrame:
    """Each run's row of `regret` after all of its training tasks."""
    last = regret.groupby(["family", "method", "seed"])["tasks_seen"].transform("max")
    return regret[regret["tasks_seen"] == last]


def early_regrets(episodes: pd.DataFrame) -> pd.DataFrame:
    """Each run's total `regret` over its first `EARLY_EPISODES`, if it has more than those."""
    run = ["family", "method", "seed"]
    is_longer = episodes.groupby(run)["episode"].transform("max") > EARLY_EPISODES
    early = episodes[is_longer & (episodes["episode"] <= EARLY_EPISODES)]
    return early.groupby(run)["regret"].sum().reset_index()


def with_external(study: Study, trained: Groups) -> Groups:
    """Adds the curves that were not run here. They take our runs' random return."""
    groups = dict(trained)
    for method, tasks in study.external.items():
        for task, curves in tasks.items():
            measured = next(runs for (name, _), runs in trained.items() if name == task)
            random = np.mean([run.row["random_return"] for run in measured])
            row = {"task": task, "method": method, "random_return": random}
            steps, on_grid = np.array(curves.steps), np.ones(len(curves.steps), bool)
            groups[task, method] = [
                RunCurve(row | {"seed": seed}, steps, np.array(returns), on_grid, is_external=True)
                for seed, returns in curves.returns.items()
            ]
    return dict(sorted(groups.items()))


def external_curves(study: Study) -> pd.DataFrame:
    """Returns the rows of `curves.csv` for the curves that were not run here."""
    rows = [
        (task, method, seed, steps, value)
        for method, tasks in study.external.items()
        for task, curves in tasks.items()
        for seed, returns in curves.returns.items()
        for steps, value in zip(curves.steps, returns, strict=True)
    ]
    return pd.DataFrame(rows, columns=["task", "method", "seed", "steps", "return"])
