"""Transfer metrics (Taylor and Stone 2009), for each run and as means over seeds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from carryover.analysis.intervals import Interval, t_interval
from carryover.analysis.run_tables import COSTS
from carryover.analysis.runs import Groups, Run
from carryover.analysis.significance import Lead
from carryover.arrays import Array
from carryover.study.odrl import reference_returns
from carryover.study.transfer import TransferPart

THRESHOLD = 0.9
SUMMARY_COLUMNS = ["part", "task", "method", "metric", "value", "low", "high", "seeds", "censored"]
COMPARISON = ["task", "method", "baseline", "metric", "steps"]
_SCORES = ("final_return", "area", "jumpstart", "steps_to_threshold")


def final_returns(runs: Sequence[Run]) -> Array:
    return np.array([run.returns[-1] for run in runs])


def random_returns(runs: Sequence[Run]) -> Array:
    return np.array([run.row["random_return"] for run in runs], dtype=float)


def threshold(scratch: Sequence[Run]) -> float:
    """One level for the whole task, so that a seed whose `scratch` failed sets no easy target."""
    random = random_returns(scratch).mean()
    return float(random + THRESHOLD * (final_returns(scratch).mean() - random))


def steps_to(level: float, run: Run) -> tuple[int, bool]:
    """The first evaluation at `level` or above, or the run's budget; and whether it is censored."""
    reached = run.steps[run.returns >= level]
    return (int(reached[0]), False) if reached.size else (int(run.steps[-1]), True)


def on_shared_grid(first: Sequence[Run], second: Sequence[Run]) -> tuple[int, Array, Array]:
    """The smaller budget, and both methods' returns on its grid, as [seeds, points]."""
    shorter = min(first[0], second[0], key=lambda run: int(run.steps[-1]))
    grid = shorter.steps[shorter.on_grid]
    ours, theirs = (
        np.array([np.interp(grid, run.steps, run.returns) for run in runs])
        for runs in (first, second)
    )
    return int(grid[-1]), ours, theirs


def advantages(runs: Sequence[Run], baseline: Sequence[Run]) -> tuple[int, dict[str, Array]]:
    """Each seed's lead over `baseline` at equal budgets: that budget, and the lead by metric."""
    steps, ours, theirs = on_shared_grid(runs, baseline)
    lead = ours - theirs
    return steps, {"area": lead.mean(axis=1), "final_return": lead[:, -1]}


def guarded_lead(runs: Sequence[Run], baseline: Sequence[Run], metric: str) -> Lead:
    """The lead in `metric`, where a seed that fails to learn scores as a random policy does."""
    _, ours, theirs = on_shared_grid(runs, baseline)
    ours, theirs = (
        each.mean(axis=1) if metric == "area" else each[:, -1] for each in (ours, theirs)
    )
    gains = [float((each - random_returns(runs)).mean()) for each in (ours, theirs)]
    return Lead(ours - theirs, max(gains[0], 0), max(gains[1], 0), max(map(abs, gains)) or 1)


def ratio_interval(numerators: Array, denominators: Array) -> Interval:
    """A ratio of means, with the t interval of its linearisation (the delta method).

    The mean of each seed's own ratio would explode whenever one denominator is near 0.
    """
    ratio = numerators.mean() / denominators.mean()
    return t_interval(ratio + (numerators - ratio * denominators) / denominators.mean())


def transfer_ratio(runs: Sequence[Run], scratch: Sequence[Run]) -> Interval | None:
    """Area above a random policy, over that of `scratch`. None unless the latter is positive."""
    _, ours, theirs = on_shared_grid(runs, scratch)
    gain, scratch_gain = (both.mean(axis=1) - random_returns(scratch) for both in (ours, theirs))
    return ratio_interval(gain, scratch_gain) if scratch_gain.mean() > 0 else None


def reference_scores(part: TransferPart, scores: pd.DataFrame) -> "pd.Series[float]":
    """ODRL's normalised score, where it publishes a random and an expert return for the task."""
    pairs = {
        label: reference_returns(task) or (np.nan, np.nan) for label, task in part.tasks.items()
    }
    random, expert = np.array([pairs[task] for task in scores["task"]]).T
    return pd.Series(100 * (scores["final_return"] - random) / (expert - random))


def scores_table(
    groups: Groups, scratch: str | None, more: Sequence["pd.Series[float]"]
) -> pd.DataFrame:
    """One row per run on a target task. A metric that does not apply to it is empty."""
    rows = [
        row
        for (task, _), runs in groups.items()
        for row in _scores(runs, groups.get((task, scratch)) if scratch else None)
    ]
    labels, names = ["task", "method", "seed"], [column.name for column in more]
    for column in more:
        values = column.to_dict()
        for row in rows:
            row[column.name] = values.get(tuple(row[label] for label in labels), np.nan)
    columns = [*labels, *_SCORES, *names, *COSTS, "censored", "random_return"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(COSTS, int))


def _scores(runs: Sequence[Run], scratch: Sequence[Run] | None) -> Iterator[dict[Any, Any]]:
    for at, run in enumerate(runs):
        row = run.row | {"final_return": run.returns[-1], "area": run.returns[run.on_grid].mean()}
        if scratch:
            steps, censored = steps_to(threshold(scratch), run)
            row |= {"steps_to_threshold": steps, "censored": int(censored)}
            row["jumpstart"] = run.returns[0] - scratch[at].returns[0]
        yield row


def summary_table(
    scores: pd.DataFrame, groups: Groups, sources: Groups, scratch: str | None
) -> pd.DataFrame:
    found: dict[tuple[str, str, str], dict[str, Any]] = {}
    for (task, method), runs in scores.groupby(["task", "method"]):
        pair = str(task), str(method)
        for metric in scores.columns.drop(["task", "method", "seed", "censored", "random_return"]):
            if runs[metric].notna().any():
                found[*pair, metric] = asdict(t_interval(runs[metric]))
        if scratch and (pair[0], scratch) in groups:
            found[*pair, "steps_to_threshold"]["censored"] = runs["censored"].sum()
            if ratio := transfer_ratio(groups[pair], groups[pair[0], scratch]):
                found[*pair, "transfer_ratio"] = asdict(ratio)
    for pair, source_runs in sources.items():
        found[*pair, "final_return"] = asdict(t_interval(final_returns(source_runs)))
    rows = [
        {"part": "transfer", "task": task, "method": method, "metric": metric, **values}
        for (task, method, metric), values in found.items()
    ]
    return pd.DataFrame(rows, columns=SUMMARY_COLUMNS)


def leads_table(groups: Groups, pairs: Iterable[tuple[str, str]]) -> pd.DataFrame:
    """Each seed's lead, for each of the `pairs` of a method and its baseline on each task."""
    rows = []
    for task, (method, baseline) in product(sorted({task for task, _ in groups}), sorted(pairs)):
        if (task, method) not in groups or (task, baseline) not in groups:
            continue
        steps, leads = advantages(groups[task, method], groups[task, baseline])
        rows += [
            (task, method, baseline, metric, steps, run.row["seed"], lead)
            for metric, by_seed in leads.items()
            for run, lead in zip(groups[task, method], by_seed, strict=True)
        ]
    return pd.DataFrame(rows, columns=[*COMPARISON, "seed", "lead"])


def normalised(scores: pd.DataFrame, metric: str) -> "pd.Series[float]":
    """Scores on one scale for all tasks: 0 is a random policy and 1 the task's best mean.

    Should a method lie further below random than the best lies above, that distance is the unit.
    """
    task = scores["task"]
    gain = scores[metric] - scores.groupby("task")["random_return"].transform("mean")
    unit = gain.groupby([task, scores["method"]]).transform("mean").abs().groupby(task)
    return gain / unit.transform("max").replace(0, 1)
