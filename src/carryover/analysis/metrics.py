"""Transfer metrics (Taylor and Stone 2009), for each run and as means over seeds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from carryover.analysis.forgetting import RANDOM_ON_SOURCE
from carryover.analysis.intervals import Interval, t_interval, welch_interval
from carryover.analysis.run_tables import COSTS, EARLIER, LOGGED, WORST
from carryover.analysis.runs import Groups, RunCurve
from carryover.analysis.significance import Lead, score_lead, unpaired_lead
from carryover.arrays import Array
from carryover.study.metrics import METRICS, ON_SOURCE, metrics_of
from carryover.study.odrl import reference_returns
from carryover.study.transfer import TransferPart

THRESHOLD = 0.9
SUMMARY_COLUMNS = ["part", "task", "method", "metric", "value", "low", "high", "seeds", "censored"]


def final_returns(runs: Sequence[RunCurve]) -> Array:
    return np.array([run.returns[-1] for run in runs])


def random_returns(runs: Sequence[RunCurve]) -> Array:
    return np.array([run.row["random_return"] for run in runs], dtype=float)


def threshold(scratch: Sequence[RunCurve]) -> float:
    """One level for the whole task, so that a seed whose `scratch` failed sets no easy target."""
    random = random_returns(scratch).mean()
    return float(random + THRESHOLD * (final_returns(scratch).mean() - random))


def steps_to(level: float, run: RunCurve) -> tuple[int, bool]:
    """The first evaluation at `level` or above, or the run's budget; and whether it is censored."""
    reached = run.steps[run.returns >= level]
    return (int(reached[0]), False) if reached.size else (int(run.steps[-1]), True)


def are_paired(first: Sequence[RunCurve], second: Sequence[RunCurve]) -> bool:
    return not (first[0].is_external or second[0].is_external)


def shared_grid(first: Sequence[RunCurve], second: Sequence[RunCurve]) -> Array:
    """Returns the steps of the smaller budget's grid at which both have returns."""
    shorter = min(first[0], second[0], key=lambda run: int(run.steps[-1]))
    grid = shorter.steps[shorter.on_grid]
    return np.asarray(grid[grid >= max(first[0].steps[0], second[0].steps[0])])


def _returns_at(grid: Array, runs: Sequence[RunCurve]) -> Array:
    return np.array([np.interp(grid, run.steps, run.returns) for run in runs])


def lead_by_seeds(
    runs: Sequence[RunCurve], baseline: Sequence[RunCurve], metric: str, level: float | None = None
) -> Callable[[int], Lead]:
    """Returns a function from a number of first seeds to the lead on those, on the shared grid.

    Curves that were not run here always count in full. With the threshold `level`, the lead is in
    steps saved, and a run that never gets there counts at the grid's end.
    """
    grid, of_curve = shared_grid(runs, baseline), METRICS[metric].of_curve

    def scores(side: Sequence[RunCurve], count: int) -> tuple[Array, Any]:
        """Each seed's score, and what it would be if the seed failed to learn."""
        side = side if side[0].is_external else side[:count]
        if metric in ON_SOURCE:
            columns = metric, "source_return", RANDOM_ON_SOURCE
            value, kept, random = (np.array([run.row[c] for run in side]) for c in columns)
            score = -value if METRICS[metric].is_cost else value
            return score, score - (kept - random)
        returns = _returns_at(grid, side)
        if of_curve:
            return of_curve(returns), random_returns(side)
        return np.where(returns >= level, grid[-1] - grid, 0).max(axis=1).astype(float), 0

    def lead_at(count: int) -> Lead:
        (ours, our_floor), (theirs, their_floor) = scores(runs, count), scores(baseline, count)
        if are_paired(runs, baseline):
            return score_lead(ours, theirs, (our_floor, their_floor))
        lead = unpaired_lead(ours, theirs, (our_floor, their_floor))
        # Only `values` are taken to share their seeds with other tasks.
        return replace(lead, values=-theirs, apart=(ours,)) if runs[0].is_external else lead

    return lead_at


def differences(runs: Sequence[RunCurve], baseline: Sequence[RunCurve], metric: str) -> Array:
    """Returns the lead in `metric` of each seed that both have, at the smaller budget."""
    return lead_by_seeds(runs, baseline, metric)(min(len(runs), len(baseline))).values


def ratio_interval(numerators: Array, denominators: Array, paired: bool = True) -> Interval:
    """A ratio of means, with the t interval of its linearisation (the delta method).

    The mean of each seed's own ratio would explode whenever one denominator is near 0.
    """
    ratio = numerators.mean() / denominators.mean()
    if not paired:
        scaled = numerators / denominators.mean(), ratio * (1 - denominators / denominators.mean())
        return welch_interval(scaled)
    return t_interval(ratio + (numerators - ratio * denominators) / denominators.mean())


def transfer_ratio(runs: Sequence[RunCurve], scratch: Sequence[RunCurve]) -> Interval | None:
    """Area above a random policy, over that of `scratch`. None unless the latter is positive."""
    if are_paired(runs, scratch):
        runs, scratch = runs[: len(scratch)], scratch[: len(runs)]
    ours, theirs = (_returns_at(shared_grid(runs, scratch), side) for side in (runs, scratch))
    gain = ours.mean(axis=1) - random_returns(runs)
    base = theirs.mean(axis=1) - random_returns(scratch)
    if runs[0].steps[0] or base.mean() <= 0:
        return None
    return ratio_interval(gain, base, are_paired(runs, scratch))


def reference_scores(part: TransferPart, scores: pd.DataFrame) -> "pd.Series[float]":
    """ODRL's normalised score, where it publishes a random and an expert return for the task."""
    pairs = {
        label: reference_returns(task) or (np.nan, np.nan) for label, task in part.tasks.items()
    }
    random, expert = np.array([pairs[task] for task in scores["task"]]).T
    return pd.Series(100 * (scores["final_return"] - random) / (expert - random))


def scores_table(
    groups: Groups,
    levels: dict[str, float],
    baseline: str | None,
    more: Sequence["pd.Series[float]"],
) -> pd.DataFrame:
    """One row per run on a target task. A metric that does not apply to it is empty.

    `levels` has the threshold of each task that has one.
    """
    rows = [
        row
        for (task, _), runs in groups.items()
        for row in _scores(runs, levels.get(task), groups.get((task, baseline or "")))
    ]
    labels, names = ["task", "method", "seed"], [column.name for column in more]
    for column in more:
        values = column.to_dict()
        for row in rows:
            row[column.name] = values.get(tuple(row[label] for label in labels), np.nan)
    present = [n for n in (LOGGED, *EARLIER) if any(row.get(n, 0) > 0 for row in rows)]
    costs = [*COSTS, *present]
    if any(WORST in row for row in rows):
        names.append(WORST)
    known = [m for m in metrics_of("transfer") if m not in ON_SOURCE or any(m in r for r in rows)]
    columns = [*labels, *known, *names, *costs, "censored", "random_return"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(costs, "Int64"))


def _scores(
    runs: Sequence[RunCurve],
    level: float | None,
    baseline: Sequence[RunCurve] | None,
) -> Iterator[dict[Any, Any]]:
    """External curves that start after step 0 have a final return alone."""
    for at, run in enumerate(runs):
        row = run.row | {"final_return": run.returns[-1]}
        if not run.steps[0]:
            curve = run.returns[run.on_grid]
            row |= {name: each.of_curve(curve) for name, each in METRICS.items() if each.of_curve}
            start = row.pop("jumpstart")  # It is reported as a lead over the baseline.
            if level is not None:
                steps, censored = steps_to(level, run)
                row |= {"steps_to_threshold": steps, "censored": int(censored)}
            if baseline and not baseline[0].steps[0]:
                starts = _starts(baseline)
                if runs is not baseline and not are_paired(runs, baseline):
                    row["jumpstart"] = start - starts.mean()
                elif at < len(starts):
                    row["jumpstart"] = start - starts[at]
        yield row


def _starts(runs: Sequence[RunCurve]) -> Array:
    return np.array([run.returns[0] for run in runs])


def summary_table(
    scores: pd.DataFrame,
    groups: Groups,
    sources: Groups,
    scratch: str | None,
    jumpstarts: dict[tuple[str, str], Interval],
) -> pd.DataFrame:
    """Each method's means over all of its seeds. A jumpstart is a difference, and is given."""
    found: dict[tuple[str, str, str], dict[str, Any]] = {}
    for (task, method), runs in scores.groupby(["task", "method"]):
        pair = str(task), str(method)
        for metric in scores.columns.drop(["task", "method", "seed", "censored", "random_return"]):
            if metric == "jumpstart" and pair in jumpstarts:
                found[*pair, metric] = asdict(jumpstarts[pair])
            elif runs[metric].notna().any():
                found[*pair, metric] = asdict(t_interval(runs[metric]))
        if scratch and (*pair, "steps_to_threshold") in found:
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


def normalised(scores: pd.DataFrame, metric: str) -> "pd.Series[float]":
    """Scores on one scale for all tasks: 0 is a random policy and 1 the task's best mean.

    Should a method lie further below random than the best lies above, that distance is the unit.
    """
    task = scores["task"]
    gain = scores[metric] - scores.groupby("task")["random_return"].transform("mean")
    unit = gain.groupby([task, scores["method"]]).transform("mean").abs().groupby(task)
    return gain / unit.transform("max").replace(0, 1)
