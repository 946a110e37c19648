"""The runs of `calibrate` whose fit failed, from what they logged."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pandas as pd

from carryover.analysis.files import Tables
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
    """Each run of the methods whose fit failed in any."""
    methods = study.transfer.methods if study.transfer else {}
    if not (labels := [name for name, one in methods.items() if one.settings.kind == "calibrate"]):
        return ()
    progress = tables.get("progress", pd.DataFrame()).reindex(
        columns=[*_RUN, "falls_back", "trusted"]
    )
    fell_back, doubted = (
        set(progress.loc[rows, _RUN].itertuples(index=False, name=None))
        for rows in (progress["falls_back"] > 0, progress["trusted"] < 1)
    )
    runs, found = tables["runs"], []
    for row in runs[runs["method"].isin(labels) & (runs["part"] == "transfer")].to_dict("records"):
        run = row["task"], row["method"], row["seed"]
        # With too small a budget to probe, it tries no fit and logs neither scalar.
        if run in fell_back or not (row["simulator_steps"] or run in doubted):
            found.append(FitOutcome(*run, FELL_BACK))
        else:
            found.append(FitOutcome(*run, POOR_FIT if run in doubted else ""))
    failed = {run.method for run in found if run.failure}
    return tuple(run for run in found if run.method in failed)


def fit_warnings(outcomes: Iterable[FitOutcome]) -> Iterator[tuple[str, str]]:
    """Each with its task."""
    seeds = defaultdict(list)
    for run in outcomes:
        if run.failure:
            seeds[run.task, run.method, run.failure].append(str(run.seed))
    for (task, method, failure), own in seeds.items():
        deed = "kept the source policy"
        if failure == FELL_BACK:
            deed = "fell back on learning on the target"
        where = f"seed{'s' * (len(own) > 1)} {', '.join(own)}"
        yield task, f"The fit of {method} failed with {where}, and it {deed}."
