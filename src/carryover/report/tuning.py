"""What the report and the appendix say about tuning, from the runs that really ran."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from carryover.analysis.files import Tables
from carryover.analysis.names import Names
from carryover.analysis.sweeps import as_text, by_sweep


def what_was_tried(names: Names, tables: Tables) -> Iterator[str]:
    """Yields sentences on each tuned method: its candidates, their runs and the winners."""
    for (_, _, method), made in by_sweep(names.study.tuned).items():
        if method not in names.study.methods("transfer"):
            continue
        runs = tables["tuning_runs"][tables["tuning_runs"]["method"].isin(made)]
        tried = [made[label] for label in runs["method"].unique()]
        values = "; ".join(
            f"{key} in {', '.join(dict.fromkeys(as_text(one.values[key]) for one in tried))}"
            for key in tried[0].values
        )
        seeds = ", ".join(map(str, sorted(runs["seed"].unique())))
        best = _winners(tables, method)
        won = "; ".join(
            f"{row.setting} on {names.task(str(row.task))}" for row in best.itertuples()
        )
        yield (
            f"{names.method(method)} was tuned on each task, in {_counted(len(runs), 'run')} "
            f"with {_counted(len(tried), 'setting')} ({values}). Tuning seeds: {seeds}. "
            f"Winners: {won}."
        )


def tuning_cautions(names: Names, tables: Tables) -> Iterator[str]:
    """Yields a sentence for each winner at the edge of its grid, and each unequal comparison."""
    study, settings = names.study, Counter[str]()
    for method in sorted({one.base for one in study.tuned} & {*study.methods("transfer")}):
        best, runs = _winners(tables, method), tables["tuning_runs"]["method"]
        settings[method] = runs[runs.str.startswith(f"{method}@")].nunique()
        if edge := [names.task(task) for task in best.loc[best["at_edge"].astype(bool), "task"]]:
            yield (
                f"The best setting of {names.method(method)} lies at the edge of its grid on "
                f"{', '.join(edge)}. A better one may lie beyond it."
            )
    for earlier in study.tuning:
        settings[earlier.method] += earlier.settings
    compared = tables.get("comparisons", pd.DataFrame(columns=["method", "baseline"]))
    for method, rival in sorted({*zip(compared["method"], compared["baseline"], strict=True)}):
        theirs = max(settings[rival], 1)
        if theirs < settings[method] and rival not in study.external:
            yield (
                f"{names.method(rival)} got fewer trials than {names.method(method)}: "
                f"{_counted(theirs, 'setting')} against {settings[method]}. "
                f"That favours {names.method(method)}."
            )


def _winners(tables: Tables, method: str) -> pd.DataFrame:
    best = tables["best"]
    return best[
        (best["part"] == "transfer") & (best["axis"] == "method") & best["sweep"].eq(method)
    ]


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
