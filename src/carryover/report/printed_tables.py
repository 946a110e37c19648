"""The tables of the page and of a paper, from a study's CSV tables."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any

import pandas as pd

from carryover.analysis.baselines import of_kind
from carryover.analysis.files import Tables
from carryover.analysis.sweeps import ALL_TASKS
from carryover.report.table import ABSENT, Table, plain, plus_minus, with_ends
from carryover.study.study import Study
from carryover.study.transfer import TransferPart

Row = Mapping[Hashable, Any]

_MEANS = "Means over seeds, ± half of the 95% t interval."
_RESULTS = {
    "final_return": "final return",
    "area": "area",
    "jumpstart": "jumpstart",
    "transfer_ratio": "transfer ratio",
    "steps_to_threshold": "steps to threshold",
}
_COSTS = {
    "target_steps": "target steps",
    "simulator_steps": "simulator steps",
    "diverged": "diverged",
}
_TASKS_ACROSS = 4


def estimate(row: Row) -> str:
    """A row of `summary.csv` as text. A censored mean is only a lower bound."""
    if row.get("censored", 0) > 0:
        reached = row["seeds"] - int(row["censored"])
        return f"> {plain(row['value'])} ({reached}/{row['seeds']})"
    return plus_minus(row["value"], row["low"], row["high"])


def _wide(
    frame: pd.DataFrame,
    labels: list[str],
    columns: Mapping[str, str],
    cell: Callable[[Row], str] = estimate,
    across: str = "metric",
) -> tuple[list[str], list[list[str]], int, pd.DataFrame]:
    """A table's header, rows, labels and data, with a column for each value of `across`."""
    frame = frame[frame[across].isin(columns)]
    present = [name for name in columns if name in set(frame[across])]
    cells: dict[tuple[str, ...], dict[str, str]] = {}
    for row in frame.to_dict("records"):
        cells.setdefault(tuple(row[label] for label in labels), {})[row[across]] = cell(row)
    rows = [[*key, *(found.get(name, ABSENT) for name in present)] for key, found in cells.items()]
    return [*labels, *(columns[name] for name in present)], rows, len(labels), frame


def result_tables(study: Study, tables: Tables) -> list[Table]:
    found = [*_summaries(tables["summary"]), *_comparisons(tables), *_best(tables), *_atl(tables)]
    if study.transfer:
        found += _settings(study.transfer, tables["settings"])
    return [table for table in found if table.rows]


def _summaries(summary: pd.DataFrame) -> Iterator[Table]:
    transfer, meta = (summary[summary["part"] == part] for part in ("transfer", "meta"))
    yield Table(
        "results",
        "Transfer results",
        f"{_MEANS} Area is the mean return over training. Where some runs never reached the "
        "threshold, they count at their budget, and brackets give how many did reach it.",
        *_wide(transfer, ["task", "method"], _RESULTS),
    )
    yield Table(
        "costs",
        "Steps spent",
        "Steps on the target robot, steps in a simulator, and diverged simulations, as means over "
        "seeds. Evaluation and the training of source policies are not counted.",
        *_wide(transfer, ["task", "method"], _COSTS, lambda row: plain(row["value"])),
    )
    yield Table(
        "regret",
        "Transfer regret",
        f"Total regret on a test task after all training tasks; lower is better. {_MEANS}",
        *_wide(
            meta.rename(columns={"task": "family"}),
            ["family", "method"],
            {"transfer_regret": "transfer regret"},
        ),
    )


def _comparisons(tables: Tables) -> Iterator[Table]:
    metrics = {"area": "area", "final_return": "final return"}
    if "comparisons" in tables:
        leads = tables["comparisons"].sort_values(["task", "baseline"], kind="stable")
        yield Table(
            "comparisons",
            "Paired differences",
            f"Each method less a baseline with the same seed, at the smaller budget. {_MEANS}",
            *_wide(leads, ["task", "baseline", "method"], metrics),
        )
    if "iqm" in tables:
        found = [tables["iqm"].assign(statistic="IQM")]
        if "improvement" in tables:
            chances = tables["improvement"].sort_values("baseline", kind="stable")
            found.append(chances.assign(statistic="chance of beating " + chances["baseline"]))
        yield Table(
            "across-tasks",
            "All tasks together",
            "The interquartile mean (IQM) of scores that put a random policy at 0 and a task's "
            "best method at 1, and the probability of improvement. Brackets hold 95% stratified "
            "bootstrap intervals.",
            *_wide(
                pd.concat(found),
                ["statistic", "method"],
                metrics,
                lambda row: with_ends(row["value"], row["low"], row["high"]),
            ),
        )


def _best(tables: Tables) -> Iterator[Table]:
    if "best" not in tables:
        return
    rows = []
    for row in tables["best"].to_dict("records"):
        held = row["task" if row["axis"] == "method" else "method"]
        margin = plus_minus(row["margin"], row["margin_low"], row["margin_high"])
        where, metric = "all tasks" if held == ALL_TASKS else held, row["metric"].replace("_", " ")
        rows.append([row["sweep"], where, row["setting"], metric, estimate(row), margin])
    yield Table(
        "best",
        "Best settings",
        "The best setting of each sweep, and its paired margin over the runner-up. The best of "
        f"many settings looks better than it is, so report it on fresh seeds. {_MEANS}",
        ["sweep", "for", "best setting", "metric", "value", "margin"],
        rows,
        4,
        tables["best"],
    )


def _atl(tables: Tables) -> Iterator[Table]:
    if "ablation" not in tables:
        return
    frame, rows = tables["ablation"], []
    readings = ["intrinsic", "mix", "gradient", "normaliser", "start"]
    varied = [name for name in readings if frame[name].nunique() > 1]
    for row in frame.to_dict("records"):
        beta = f"{'from' if row['beta_rate'] else 'fixed at'} {row['beta']:g}"
        lead = ABSENT if row["method"] == row["baseline"] else estimate(row)
        rows.append([row["task"], row["method"], *(row[name] for name in varied), beta, lead])
    yield Table(
        "ablation",
        "Readings of ATL",
        f"The area of each reading less that of {frame['baseline'].iloc[0]}, by seed. {_MEANS}",
        ["task", "method", *varied, "β", "area"],
        rows,
        len(varied) + 3,
        frame,
    )


def _settings(part: TransferPart, settings: pd.DataFrame) -> Iterator[Table]:
    """The paper's Table II for one method, then all that sets the other methods apart from it."""
    main = of_kind(part, "atl") or of_kind(part, "scratch") or min(part.methods)
    own, tasks = settings[settings["method"] == main], sorted(part.tasks)
    for number, first in enumerate(range(0, len(tasks), _TASKS_ACROSS), 1):
        shown = {task: task for task in tasks[first : first + _TASKS_ACROSS]}
        yield Table(
            "settings" if number == 1 else f"settings-{number}",
            f"Settings of {main}",
            "The settings that ran on each task, as in Table II of the Adapt-to-Learn paper.",
            *_wide(own, ["setting"], shown, lambda row: row["text"], across="task"),
        )
    others = settings[settings["method"].isin(set(part.methods) - {main})]
    others = others.merge(own, how="left", on=["task", "setting"], suffixes=("", "_main"))
    others = others.loc[others["text"] != others["text_main"], settings.columns]
    rows = []
    for (method, setting, text), found in others.groupby(["method", "setting", "text"]):
        where = "all" if len(found) == len(tasks) else ", ".join(found["task"])
        rows.append([str(method), str(setting), str(text), where])
    yield Table(
        "methods",
        "Settings of the other methods",
        f"Each setting that {main} lacks or has another value for.",
        ["method", "setting", "value", "tasks"],
        rows,
        4,
        others,
    )


def physics_table(tables: Tables) -> list[Table]:
    if "physics" not in tables:
        return []
    rows = []
    alike = tables["physics"].fillna({"part": ""})
    parts = alike.groupby(["task", "quantity", "before", "after"], sort=False)["part"]
    for row in parts.agg(", ".join).reset_index().to_dict("records"):
        before, after = row["before"], row["after"]
        change = (
            f"{'+' * (after / before > 1)}{plain(100 * (after / before - 1))}%"
            if before
            else ABSENT
        )
        quantity = row["quantity"].replace("_", " ")
        rows.append([row["task"], quantity, row["part"], plain(before, 4), plain(after, 4), change])
    caption = (
        "Values read from the source and target models, as in Table I of the Adapt-to-Learn paper. "
        "Where two geoms touch, MuJoCo uses the larger of their frictions, so a change to one "
        "geom's friction may leave the contact as it was."
    )
    header = ["task", "quantity", "part", "source", "target", "change"]
    return [Table("physics", "Physical changes", caption, header, rows, 3, tables["physics"])]


def claims_table(claims: pd.DataFrame) -> list[Table]:
    header = ["claim", "task", "verdict", "evidence"]
    caption = "Each claim, judged by a rule that is fixed in code. Brackets hold 95% t intervals."
    rows = claims[header].to_numpy().tolist()
    return [Table("claims", "Verdicts", caption, header, rows, 4, claims)] if rows else []
