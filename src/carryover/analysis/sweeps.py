"""Each sweep's results by setting, and its best setting."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import pandas as pd

from carryover.analysis.files import ALL_TASKS
from carryover.analysis.intervals import intervals_by, paired_interval
from carryover.study.study import Swept

_COLUMNS = ["part", "axis", "sweep", "task", "method", "setting", "metric"]
_INTERVAL = ["value", "low", "high", "seeds"]


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def by_sweep(swept: Sequence[Swept]) -> dict[tuple[str, str, str], dict[str, Swept]]:
    """The labels that each sweep made, by its part, axis and name."""
    sweeps: dict[tuple[str, str, str], dict[str, Swept]] = defaultdict(dict)
    for one in swept:
        sweeps[one.part, one.axis, one.base][one.label] = one
    return dict(sorted(sweeps.items()))


def sweep_tables(swept: Sequence[Swept], scores: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The tables `sweeps`, `sweep_runs` and `best`.

    `scores` has a row per run: part, task, method, seed, metric, score, and the score as
    `scaled` for comparison across tasks.
    """
    settings, every_run = [], []
    best: list[dict[Any, Any]] = []
    for (part, axis, name), made in by_sweep(swept).items():
        runs = scores[(scores["part"] == part) & scores[axis].isin(made)]
        if axis == "method":
            runs = pd.concat([runs, _over_all_tasks(runs)], ignore_index=True)
        texts = {
            label: ", ".join(f"{key}={as_text(value)}" for key, value in one.values.items())
            for label, one in made.items()
        }
        runs = runs.assign(part=part, axis=axis, sweep=name, setting=runs[axis].map(texts))
        means = intervals_by(runs, _COLUMNS, "score")
        settings.append(means)
        every_run.append(runs.sort_values([*_COLUMNS, "seed"])[[*_COLUMNS, "seed", "score"]])
        for row in _best(means, runs, axis, lowest=part == "meta"):
            best.append(row | {"at_edge": _is_at_edge(made[row[axis]], made.values())})
    margin = ["runner_up", "margin", "margin_low", "margin_high"]
    return {
        "sweeps": pd.concat(settings, ignore_index=True),
        "sweep_runs": pd.concat(every_run, ignore_index=True),
        "best": pd.DataFrame(best, columns=[*_COLUMNS, *_INTERVAL, *margin, "at_edge"]),
    }


def _is_at_edge(winner: Swept, grid: Collection[Swept]) -> bool:
    """Whether, in any setting, it has the least or the greatest of three or more numbers."""
    for key, value in winner.values.items():
        numbers = {_number(one.values[key]) for one in grid}
        known = [number for number in numbers if number is not None]
        if len(known) >= 3 and _number(value) in (min(known), max(known)):
            return True
    return False


def _number(value: object) -> float | None:
    """A factor, such as x2, counts as its number."""
    try:
        return float(str(value).removeprefix("x"))
    except ValueError:
        return None


def _over_all_tasks(runs: pd.DataFrame) -> pd.DataFrame:
    """Each seed's mean over the tasks, for the seeds that its method has on all of them."""
    tasks = runs.groupby("method")["task"].transform("nunique")
    runs = runs[runs.groupby(["method", "seed"])["task"].transform("nunique") == tasks]
    means = runs.groupby(["method", "seed"])["scaled"].mean().reset_index(name="score")
    return means.assign(task=ALL_TASKS, metric=f"normalised_{runs['metric'].iloc[0]}")


def _best(
    means: pd.DataFrame, runs: pd.DataFrame, axis: str, lowest: bool
) -> Iterator[dict[Any, Any]]:
    """The paired margin over the runner-up says whether the choice is more than noise."""
    fixed = "task" if axis == "method" else "method"
    scores = runs.set_index([fixed, axis, "seed"])["score"].sort_index()
    for held, rivals in means.groupby(fixed):
        ranked = rivals.sort_values("value", ascending=lowest, kind="stable")
        first, *rest = ranked.to_dict("records")
        if rest:
            pair = [scores.loc[held, one[axis]] for one in (first, rest[0])]
            pair = [each.iloc[: min(map(len, pair))] for each in pair]
            margin = paired_interval(*(pair[::-1] if lowest else pair))
            first |= {"runner_up": rest[0]["setting"], "margin": margin.value}
            first |= {"margin_low": margin.low, "margin_high": margin.high}
        yield first
