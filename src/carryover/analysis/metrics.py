"""Transfer metrics (Taylor and Stone 2009), for each run and as means over seeds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, astuple
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from carryover.analysis.intervals import Interval, intervals_by, t_interval, welch_interval
from carryover.analysis.run_tables import COSTS, EARLIER, LOGGED, WORST
from carryover.analysis.runs import Groups, RunCurve
from carryover.analysis.significance import Lead
from carryover.arrays import Array
from carryover.study.metrics import COMPARED, METRICS, metrics_of
from carryover.study.odrl import reference_returns
from carryover.study.transfer import TransferPart

THRESHOLD = 0.9
SUMMARY_COLUMNS = ["part", "task", "method", "metric", "value", "low", "high", "seeds", "censored"]
COMPARISON = ["task", "method", "baseline", "metric", "steps"]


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


def on_shared_grid(
    first: Sequence[RunCurve], second: Sequence[RunCurve]
) -> tuple[Array, Array, Array]:
    """The smaller budget's grid where both have returns, and those returns as [seeds, points]."""
    shorter = min(first[0], second[0], key=lambda run: int(run.steps[-1]))
    grid = shorter.steps[shorter.on_grid]
    grid = grid[grid >= max(first[0].steps[0], second[0].steps[0])]
    ours, theirs = (
        np.array([np.interp(grid, run.steps, run.returns) for run in runs])
        for runs in (first, second)
    )
    return grid, ours, theirs


def advantages(
    runs: Sequence[RunCurve], baseline: Sequence[RunCurve]
) -> tuple[int, dict[str, Array]]:
    """Compares `runs` with `baseline` at the smaller of their budgets.

    Returns that budget, and for each metric an array of each seed's difference.
    """
    grid, ours, theirs = on_shared_grid(runs, baseline)
    return int(grid[-1]), {metric: _measured(ours - theirs, metric) for metric in COMPARED}


def _measured(returns: Array, metric: str) -> Array:
    of_curve = METRICS[metric].of_curve
    assert of_curve
    return np.asarray(of_curve(returns))


def _difference(
    ours: Array, theirs: Array, paired: bool, stakes: Sequence[float], unit: float
) -> Lead:
    if paired:
        return Lead(ours - theirs, stakes[0], stakes[1], unit)
    # A lead spreads both stakes over the number of its first values.
    return Lead(ours, stakes[0], stakes[1] * len(ours) / len(theirs), unit, (-theirs,))


def guarded_lead(runs: Sequence[RunCurve], baseline: Sequence[RunCurve], metric: str) -> Lead:
    """Returns the lead in `metric`, allowing for one seed that fails to learn."""
    _, ours, theirs = on_shared_grid(runs, baseline)
    ours, theirs = _measured(ours, metric), _measured(theirs, metric)
    sides = (ours, runs), (theirs, baseline)
    gains = [float((values - random_returns(side)).mean()) for values, side in sides]
    stakes, unit = [max(gain, 0) for gain in gains], max(map(abs, gains)) or 1
    return _difference(ours, theirs, are_paired(runs, baseline), stakes, unit)


def steps_saved(runs: Sequence[RunCurve], baseline: Sequence[RunCurve], level: float) -> Lead:
    """Steps to `level` on the shared grid. A run that never gets there counts at the grid's end."""
    grid, *both = on_shared_grid(runs, baseline)
    spare = [np.where(each >= level, grid[-1] - grid, 0).max(axis=1).astype(float) for each in both]
    stakes = [float(each.mean()) for each in spare]
    return _difference(spare[0], spare[1], are_paired(runs, baseline), stakes, float(grid[-1]))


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
    _, ours, theirs = on_shared_grid(runs, scratch)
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
    groups: Groups, scratch: str | None, baseline: str | None, more: Sequence["pd.Series[float]"]
) -> pd.DataFrame:
    """One row per run on a target task. A metric that does not apply to it is empty."""
    rows = [
        row
        for (task, _), runs in groups.items()
        for row in _scores(runs, *(groups.get((task, one or "")) for one in (scratch, baseline)))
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
    columns = [*labels, *metrics_of("transfer"), *names, *costs, "censored", "random_return"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(costs, "Int64"))


def _scores(
    runs: Sequence[RunCurve],
    scratch: Sequence[RunCurve] | None,
    baseline: Sequence[RunCurve] | None,
) -> Iterator[dict[Any, Any]]:
    """External curves that start after step 0 have a final return alone."""
    for at, run in enumerate(runs):
        row = run.row | {"final_return": run.returns[-1]}
        if not run.steps[0]:
            curve = run.returns[run.on_grid]
            row |= {name: each.of_curve(curve) for name, each in METRICS.items() if each.of_curve}
            start = row.pop("jumpstart")  # It is reported as a lead over the baseline.
            if scratch:
                steps, censored = steps_to(threshold(scratch), run)
                row |= {"steps_to_threshold": steps, "censored": int(censored)}
            if baseline and not baseline[0].steps[0]:
                starts = _starts(baseline)
                is_paired = runs is baseline or are_paired(runs, baseline)
                row["jumpstart"] = start - (starts[at] if is_paired else starts.mean())
        yield row


def _starts(runs: Sequence[RunCurve]) -> Array:
    return np.array([run.returns[0] for run in runs])


def summary_table(
    scores: pd.DataFrame, groups: Groups, sources: Groups, scratch: str | None, baseline: str | None
) -> pd.DataFrame:
    found: dict[tuple[str, str, str], dict[str, Any]] = {}
    for (task, method), runs in scores.groupby(["task", "method"]):
        pair = str(task), str(method)
        for metric in scores.columns.drop(["task", "method", "seed", "censored", "random_return"]):
            if runs[metric].notna().any():
                found[*pair, metric] = asdict(t_interval(runs[metric]))
        if (*pair, "jumpstart") in found and method != baseline:
            ours, theirs = groups[pair], groups[pair[0], str(baseline)]
            if not are_paired(ours, theirs):
                found[*pair, "jumpstart"] = asdict(
                    welch_interval([_starts(ours), -_starts(theirs)])
                )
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


def comparison_tables(groups: Groups, pairs: Iterable[tuple[str, str]]) -> dict[str, pd.DataFrame]:
    """Compares each (method, baseline): `comparisons` has the means, and `leads` each seed's."""
    rows, unpaired = [], []
    for task, (method, baseline) in product(sorted({task for task, _ in groups}), sorted(pairs)):
        if (task, method) not in groups or (task, baseline) not in groups:
            continue
        if not are_paired(groups[task, method], groups[task, baseline]):
            grid, ours, theirs = on_shared_grid(groups[task, method], groups[task, baseline])
            for metric in COMPARED if len(grid) else ():
                found = welch_interval([_measured(ours, metric), -_measured(theirs, metric)])
                unpaired.append((task, method, baseline, metric, grid[-1], *astuple(found)))
            continue
        steps, leads = advantages(groups[task, method], groups[task, baseline])
        rows += [
            (task, method, baseline, metric, steps, run.row["seed"], lead)
            for metric, values in leads.items()
            for run, lead in zip(groups[task, method], values, strict=True)
        ]
    by_seed = pd.DataFrame(rows, columns=[*COMPARISON, "seed", "lead"])
    means = intervals_by(by_seed.astype({"lead": float}), COMPARISON, "lead")
    if unpaired:
        means = pd.concat([means, pd.DataFrame(unpaired, columns=means.columns)]).infer_objects()
    return {"leads": by_seed, "comparisons": means.sort_values(COMPARISON, ignore_index=True)}


def normalised(scores: pd.DataFrame, metric: str) -> "pd.Series[float]":
    """Scores on one scale for all tasks: 0 is a random policy and 1 the task's best mean.

    Should a method lie further below random than the best lies above, that distance is the unit.
    """
    task = scores["task"]
    gain = scores[metric] - scores.groupby("task")["random_return"].transform("mean")
    unit = gain.groupby([task, scores["method"]]).transform("mean").abs().groupby(task)
    return gain / unit.transform("max").replace(0, 1)
