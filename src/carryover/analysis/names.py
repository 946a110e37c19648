"""How tasks and methods are shown to a reader. The CSV tables keep their labels."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import pandas as pd

from carryover.analysis.files import ALL_TASKS, Tables
from carryover.analysis.fits import FAILURES, FELL_BACK, POOR_FIT, FitOutcome, fit_outcomes
from carryover.study.study import Study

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
    """Each run of the methods whose fit failed in any."""

    @classmethod
    def of(cls, study: Study, tables: Tables) -> "Names":
        runs = tables["runs"]
        fitted = frozenset(runs.loc[runs[FITTED] == 1, "task"] if FITTED in runs else ())
        return cls(study, fitted, fit_outcomes(study, tables))

    def on(self, tasks: Collection[str]) -> "Names":
        """With failed fits counted on these tasks alone. `ALL_TASKS` stands for every one."""
        if ALL_TASKS in tasks:
            return self
        return replace(self, fits=tuple(run for run in self.fits if run.task in tasks))

    def task(self, label: str) -> str:
        name = self.study.task_names.get(label, label)
        return f"{name} (scored in a fitted simulator)" if label in self.fitted else name

    def method(self, label: str) -> str:
        name = self.study.method_names.get(label, label)
        marks = ["not run here"] * (label in self.study.external)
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
        """With the columns of `MARKS` that apply to it."""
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
        return " ".join(notes + [_PARTIAL] * self.study.is_partial)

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
    """`runs` keeps its mark, which the others are made from."""
    return {
        name: table if name == "runs" else table.drop(columns=list(MARKS), errors="ignore")
        for name, table in tables.items()
    }
