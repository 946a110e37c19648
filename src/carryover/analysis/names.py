"""How tasks and methods are shown to a reader. The CSV tables keep their labels."""

from dataclasses import dataclass

import pandas as pd

from carryover.analysis.files import ALL_TASKS, Tables
from carryover.study.study import Study

FITTED, NOT_RUN_HERE = "scored_in_fitted_simulator", "not_run_here"
MARKS = (FITTED, NOT_RUN_HERE)
"""Columns of 0 and 1. A table has one only if some row of it is 1."""
_NOTES = {
    FITTED: "It covers a task that is scored in a fitted simulator, not on its target.",
    NOT_RUN_HERE: "Results that were not run here are compared unpaired.",
}


@dataclass(frozen=True)
class Names:
    study: Study
    fitted: frozenset[str] = frozenset()
    """The tasks that are scored in a simulator that was fitted to a log."""

    @classmethod
    def of(cls, study: Study, tables: Tables) -> "Names":
        runs = tables["runs"]
        return cls(study, frozenset(runs.loc[runs[FITTED] == 1, "task"] if FITTED in runs else ()))

    def task(self, label: str) -> str:
        name = self.study.task_names.get(label, label)
        return f"{name} (scored in a fitted simulator)" if label in self.fitted else name

    def method(self, label: str) -> str:
        name = self.study.method_names.get(label, label)
        return f"{name} (not run here)" if label in self.study.external else name

    def table(self) -> pd.DataFrame:
        rows = [("task", label, self.task(label)) for label in self.study.tasks()]
        rows += [("method", label, self.method(label)) for label in self.study.methods()]
        return pd.DataFrame(rows, columns=["axis", "label", "name"]).drop_duplicates()

    def marked(self, table: pd.DataFrame) -> pd.DataFrame:
        """With the columns of `MARKS` that apply to it."""
        marks = {}
        if self.fitted and "family" not in table:
            marks[FITTED] = self._fitted_rows(table)
        if self.study.external:
            methods = table.filter(["method", "baseline"])
            marks[NOT_RUN_HERE] = methods.isin(list(self.study.external)).any(axis=1)
        return table.assign(
            **{name: rows.astype(int) for name, rows in marks.items() if rows.any()}
        )

    def note(self, table: pd.DataFrame) -> str:
        """What a caption must add about the numbers in `table`."""
        marks = self.marked(table).columns
        return " ".join(text for mark, text in _NOTES.items() if mark in marks)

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
