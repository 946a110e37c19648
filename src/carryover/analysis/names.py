"""How tasks and methods are shown to a reader: names, and marks such as a failed fit.

The CSV tables keep the labels.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import pandas as pd

from carryover.analysis.files import ALL_TASKS, Tables
from carryover.study.study import Study

FELL_BACK, POOR_FIT = "runs_that_fell_back", "runs_with_poor_fit"
FAILURES = {FELL_BACK: "fell back", POOR_FIT: "poor fit"}
"""The column that counts each kind of failure, and its words."""
_RUN = ["task", "method", "seed"]


class FitOutcome(NamedTuple):
    task: str
    method: str
    seed: int
    failure: str
    """A key of `FAILURES`, or empty if the fit held."""


def fit_outcomes(study: Study, tables: Tables) -> tuple[FitOutcome, ...]:
    """Returns every run of each `calibrate` method that has at least one failed fit."""
    methods = study.transfer.methods if study.transfer else {}
    if not (labels := [name for name, one in methods.items() if one.settings.kind == "calibrate"]):
        return ()
    progress = tables.get("progress", pd.DataFrame()).reindex(
        columns=[*_RUN, "falls_back", "trusted"]
    )
    fell_back, untrusted = (
        set(progress.loc[rows, _RUN].itertuples(index=False, name=None))
        for rows in (progress["falls_back"] > 0, progress["trusted"] < 1)
    )
    runs, found = tables["runs"], []
    for row in runs[runs["method"].isin(labels) & (runs["part"] == "transfer")].to_dict("records"):
        run = row["task"], row["method"], row["seed"]
        # With too small a budget to probe, it tries no fit and logs neither scalar.
        if run in fell_back or not (row["simulator_steps"] or run in untrusted):
            found.append(FitOutcome(*run, FELL_BACK))
        else:
            found.append(FitOutcome(*run, POOR_FIT if run in untrusted else ""))
    failed = {run.method for run in found if run.failure}
    return tuple(run for run in found if run.method in failed)


def fit_warnings(outcomes: Iterable[FitOutcome]) -> Iterator[tuple[str, str]]:
    """Yields a task and a warning for each method whose fit failed on it."""
    seeds = defaultdict(list)
    for run in outcomes:
        if run.failure:
            seeds[run.task, run.method, run.failure].append(str(run.seed))
    for (task, method, failure), failed_seeds in seeds.items():
        instead = "kept the source policy"
        if failure == FELL_BACK:
            instead = "fell back on learning on the target"
        where = f"{'seeds' if len(failed_seeds) > 1 else 'seed'} {', '.join(failed_seeds)}"
        yield task, f"The fit of {method} failed with {where}, and it {instead}."


FITTED, NOT_RUN_HERE = "scored_in_fitted_simulator", "not_run_here"
MARKS = (FITTED, NOT_RUN_HERE, *FAILURES)
"""Columns of whole numbers. A table has one only if some row of it is above 0."""
_NOTES = {
    FITTED: "It covers a task that is scored in a fitted simulator, not on its target.",
    NOT_RUN_HERE: "Results that were not run here are compared unpaired.",
    FELL_BACK: "A run that fell back had no usable fit, and learned on the target instead.",
    POOR_FIT: "A run with a poor fit kept the source policy, as no fit explains its logs.",
}
_PARTIAL = "It covers only a part of the study."


@dataclass(frozen=True)
class Names:
    study: Study
    fitted: frozenset[str] = frozenset()
    """The tasks that are scored in a simulator that was fitted to a log."""
    fits: tuple[FitOutcome, ...] = ()
    """The result of `fit_outcomes`."""

    @classmethod
    def of(cls, study: Study, tables: Tables) -> "Names":
        runs = tables["runs"]
        fitted = frozenset(runs.loc[runs[FITTED] == 1, "task"] if FITTED in runs else ())
        return cls(study, fitted, fit_outcomes(study, tables))

    def on(self, tasks: Collection[str]) -> "Names":
        """Returns a copy that counts failed fits on these tasks alone. `ALL_TASKS` means all."""
        if ALL_TASKS in tasks:
            return self
        return replace(self, fits=tuple(run for run in self.fits if run.task in tasks))

    def task(self, label: str) -> str:
        name = self.study.task_names.get(label, label)
        return f"{name} (scored in a fitted simulator)" if label in self.fitted else name

    def method(self, label: str) -> str:
        name = self.study.method_names.get(label, label)
        marks = ["not run here"] if label in self.study.external else []
        outcomes = [run.failure for run in self.fits if run.method == label]
        for failure, words in FAILURES.items():
            if failure in outcomes:
                marks.append(f"{words} in {outcomes.count(failure)} of {len(outcomes)} runs")
        return f"{name} ({', '.join(marks)})" if marks else name

    def table(self) -> pd.DataFrame:
        rows = [("task", label, self.task(label)) for label in self.study.tasks()]
        rows += [("method", label, self.method(label)) for label in self.study.methods()]
        return pd.DataFrame(rows, columns=["axis", "label", "name"]).drop_duplicates()

    def marked(self, table: pd.DataFrame) -> pd.DataFrame:
        """Returns `table` with those columns of `MARKS` that apply to any of its rows."""
        marks: dict[str, pd.Series[bool] | pd.Series[int]] = {}
        if self.fitted and "family" not in table:
            marks[FITTED] = self._fitted_rows(table)
        if self.study.external:
            methods = table.filter(["method", "baseline"])
            marks[NOT_RUN_HERE] = methods.isin(list(self.study.external)).any(axis=1)
        if self.fits and "method" in table and "family" not in table:
            marks |= self._failures(table)
        return table.assign(
            **{name: rows.astype(int) for name, rows in marks.items() if rows.any()}
        )

    def note(self, table: pd.DataFrame) -> str:
        """What a caption must add about the numbers in `table`."""
        marks = self.marked(table).columns
        notes = [text for mark, text in _NOTES.items() if mark in marks]
        return " ".join([*notes, _PARTIAL] if self.study.is_partial else notes)

    def _failures(self, table: pd.DataFrame) -> dict[str, "pd.Series[int]"]:
        """For each row, how many of the runs behind it had each kind of failure."""
        counts = {failure: pd.Series(0, table.index) for failure in FAILURES}
        for run in filter(lambda run: run.failure, self.fits):
            rows = table.filter(["method", "baseline"]).eq(run.method).any(axis=1)
            if "task" in table:
                rows &= table["task"].isin([run.task, ALL_TASKS])
            if "seed" in table:
                rows &= table["seed"].isna() | (table["seed"] == run.seed)
            counts[run.failure] += rows
        return counts

    def _fitted_rows(self, table: pd.DataFrame) -> "pd.Series[bool]":
        if "task" not in table:
            return pd.Series("method" in table, table.index)
        rows = table["task"].isin({*self.fitted, ALL_TASKS})
        if "claim" in table:
            rows |= (table["task"] == "all") & rows.groupby(table["claim"]).transform("any")
        return rows


def unmarked(tables: Tables) -> Tables:
    """Returns the tables without the columns of `MARKS`. `runs` alone keeps them."""
    return {
        name: table if name == "runs" else table.drop(columns=list(MARKS), errors="ignore")
        for name, table in tables.items()
    }
