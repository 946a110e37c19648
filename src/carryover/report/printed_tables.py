"""The tables that any study prints, on the page and for a paper."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from carryover.analysis.across_tasks import MIN_SEEDS
from carryover.analysis.baselines import baselines, of_kind
from carryover.analysis.files import ALL_TASKS, Tables
from carryover.analysis.names import Names
from carryover.report.differences import among_the_best
from carryover.report.style import in_sequence, tasks_in_order
from carryover.report.table import (
    ABSENT,
    Bold,
    Table,
    count_of_seeds,
    estimate,
    mean,
    plain,
    with_decimals,
    with_ends,
)
from carryover.study.metrics import COMPARED, METRICS, ON_SOURCE, metrics_of
from carryover.study.study import Study

_BOLD = (
    " Bold marks each task's best mean, and those that are not clearly behind it by the rule of "
    "the verdicts."
)
_FIRST = ("final_return", "worst_tenth", "normalised_score", "area", "jumpstart", "transfer_ratio")
_RESULTS = tuple(m for m in dict.fromkeys([*_FIRST, *metrics_of("transfer")]) if m not in ON_SOURCE)
_COSTS = ("target_steps", "logged_steps", "simulator_steps", "earlier_steps", "diverged")
_TASKS_ACROSS = 4
_Cells = tuple[list[str], list[list[str]], int, pd.DataFrame]


def printed_tables(study: Study, tables: Tables) -> Iterator[Table]:
    names = Names.of(study, tables)
    header = ["claim", "task", "verdict", "evidence"]
    caption = "Each claim, judged by a rule that is fixed in code. Brackets hold 95% intervals."
    rows = [
        [row["claim"], row["task"], verdict_text(row), row["evidence"]]
        for row in tables["claims"].to_dict("records")
    ]
    yield Table("claims", "Verdicts", caption, header, rows, 4, tables["claims"])
    if (controls := tables.get("controls")) is not None:
        caption = "What each method must do. No claim is judged on a method that fails."
        header, rows = list(controls.columns), controls.to_numpy().tolist()
        yield Table("controls", "Positive controls", caption, header, rows, 5, controls)
    yield from _summaries(tables["summary"], study, among_the_best(study, tables))
    yield from _comparisons(tables, names)
    if "best" in tables:
        yield _best(tables["best"], names)
    if study.transfer:
        main = of_kind(study.transfer, "scratch") or min(study.transfer.methods)
        yield from settings_tables(names, tables["settings"], main)
    if "physics" in tables:
        yield physics_table(tables["physics"])


def with_names(table: Table, names: Names) -> Table:
    """With names in place of the labels in its columns of tasks and methods."""
    rows = []
    for row in table.rows:
        labels = list(zip(table.header[: table.labels], row, strict=False))
        method = names.on([dict(labels).get("task", ALL_TASKS)]).method
        shown = {"task": names.task, "family": names.task, "method": method, "baseline": method}
        rows.append(
            [*(shown.get(title, str)(cell) for title, cell in labels), *row[table.labels :]]
        )
    caption = f"{table.caption} {names.note(table.data)}".strip()
    return replace(table, rows=rows, caption=caption, data=names.marked(table.data))


def verdict_text(claim: Mapping[Any, Any]) -> str:
    """The verdict, with the reason if it is inconclusive."""
    if pd.isna(claim["reason"]):
        return str(claim["verdict"])
    needed = claim["seeds_needed"]
    remedy = "" if pd.isna(needed) else f"; about {needed:,.0f} would settle it"
    return f"{claim['verdict']} ({claim['reason']}{remedy})"


def _wide(
    frame: pd.DataFrame,
    labels: list[str],
    columns: Sequence[str],
    cell: Callable[[Mapping[Any, Any]], str] = estimate,
    across: str = "metric",
) -> _Cells:
    """A table's header, rows, labels and data, with a column for each value of `across`."""
    frame = frame[frame[across].isin(columns)]
    present = [name for name in columns if name in set(frame[across])]
    cells: dict[tuple[str, ...], dict[str, str]] = {}
    for row in with_decimals(frame) if across == "metric" else frame.to_dict("records"):
        cells.setdefault(tuple(row[label] for label in labels), {})[row[across]] = cell(row)
    rows = [[*key, *(found.get(name, ABSENT) for name in present)] for key, found in cells.items()]
    header = [name.replace("_", " ") if across == "metric" else name for name in present]
    return [*labels, *header], rows, len(labels), frame


def _means(rows: pd.DataFrame) -> str:
    if rows.empty or rows["seeds"].max() == 1:
        return "Each value is from 1 seed."
    return f"Means over {count_of_seeds(rows['seeds'])}, ± half of the 95% t interval."


def _with_seeds(table: Table) -> Table:
    """Adds a column that gives each row's number of seeds, if they are not all the same."""
    if table.data["seeds"].nunique() < 2:
        return table
    counts = table.data.groupby([*table.header[: table.labels]], sort=False)["seeds"]
    rows = [[*row, str(count)] for row, count in zip(table.rows, counts.max(), strict=True)]
    note = (
        " A comparison with a baseline may use fewer seeds." if counts.nunique().max() > 1 else ""
    )
    return replace(table, caption=table.caption + note, header=[*table.header, "seeds"], rows=rows)


def _summaries(
    summary: pd.DataFrame, study: Study, best: set[tuple[str, str, str]]
) -> Iterator[Table]:
    def cell(row: Mapping[Any, Any]) -> str:
        key = row.get("task") or row["family"], row["method"], row["metric"]
        return Bold(estimate(row)) if key in best else estimate(row)

    def table(name: str, title: str, caption: str, cells: _Cells) -> Table:
        has_bold = any(isinstance(cell, Bold) for row in cells[1] for cell in row)
        caption = f"{_means(cells[-1])}{_BOLD if has_bold else ''} {caption}"
        return _with_seeds(Table(name, title, caption, *cells))

    caption = "Area is the mean return over training."
    if (summary["censored"] > 0).any():
        caption += (
            " Where some runs never reached the threshold, they count at their budget, and "
            "brackets give how many did reach it."
        )
    if study.transfer and (scratch := of_kind(study.transfer, "scratch")):
        caption += (
            f" The transfer ratio compares areas with {Names(study).method(scratch)}, and the "
            "threshold lies 90% of the way from a random policy to its final return."
        )
    if (summary["metric"] == "worst_tenth").any():
        caption += " The worst tenth is the mean final return on that share of a family's robots."
    if (summary["metric"] == "jumpstart").any():
        baseline = Names(study).method(baselines(study)[0])
        caption += f" Jumpstart is the first return minus that of {baseline}, with its interval."
    cells = _wide(summary, ["task", "method"], _RESULTS, cell)
    yield table("results", "Transfer results", caption, cells)
    caption = (
        "The source return is the final policy's return on the source robot. Forgetting is the "
        "source policy's return in the same episodes, minus that; lower is better."
    )
    cells = _wide(summary, ["task", "method"], ON_SOURCE, cell)
    yield table("forgetting", "Back on the source robot", caption, cells)
    caption = (
        "Steps on the target robot, steps in a simulator, and diverged simulations, as means over "
        "seeds. Evaluation and the training of source policies are not counted."
    )
    cells = _wide(summary, ["task", "method"], _COSTS, mean)
    yield Table("costs", "Steps spent", caption, *cells)
    caption = "Each is the total regret on a test task after all training tasks; lower is better."
    families = summary.rename(columns={"task": "family"})
    cells = _wide(families, ["family", "method"], ["transfer_regret"], cell)
    yield table("regret", "Transfer regret", caption, cells)


def _differences(
    leads: pd.DataFrame, part: str, task: str, name: str, title: str
) -> Iterator[Table]:
    metrics = [
        metric for metric in dict.fromkeys([*COMPARED, *METRICS]) if metric in metrics_of(part)
    ]
    if (seeds := leads.loc[leads["metric"].isin(metrics), "seeds"]).empty:
        return

    def cell(row: Mapping[Any, Any]) -> str:
        return with_ends(row) + (f" (n = {row['seeds']})" if seeds.nunique() > 1 else "")

    budget = ", at the smaller budget" if part == "transfer" else ""
    if leads["metric"].isin(ON_SOURCE).any() and budget:
        budget += " (on the source, at each one's own)"
    caption = (
        f"Each method's lead over a baseline with the same seed{budget}. Above 0, it is better. "
        f"Brackets hold the 95% interval that verdicts use, from {count_of_seeds(seeds)}."
    )
    yield Table(name, title, caption, *_wide(leads, [task, "baseline", "method"], metrics, cell))


def _comparisons(tables: Tables, names: Names) -> Iterator[Table]:
    if "comparisons" in tables:
        leads = tables["comparisons"].sort_values(["task", "baseline"], kind="stable")
        leads = in_sequence(leads, names.study)
        yield from _differences(leads, "transfer", "task", "comparisons", "Paired differences")
        families = leads.rename(columns={"task": "family"})
        yield from _differences(families, "meta", "family", "regret-saved", "Regret saved")
    if "iqm" in tables:
        found = [tables["iqm"].assign(statistic="IQM")]
        if "improvement" in tables:
            chances = tables["improvement"].sort_values("baseline", kind="stable")
            found.append(
                chances.assign(
                    statistic="chance of beating " + chances["baseline"].map(names.method)
                )
            )
        caption = (
            "The interquartile mean (IQM) of scores that put a random policy at 0 and a task's "
            "best of these methods at 1, and the probability of improvement. A method counts with "
            "the seeds that it has on every task, and not at all if it misses one. Brackets hold "
            f"95% confidence intervals over seeds, and need {MIN_SEEDS} seeds."
        )
        cells = _wide(pd.concat(found), ["statistic", "method"], COMPARED, with_ends)
        yield Table("across-tasks", "All tasks together", caption, *cells)


def _best(best: pd.DataFrame, names: Names) -> Table:
    header, rows = ["sweep", "for", "best setting", "metric", "value", "margin"], []
    margins = best.assign(value=best["margin"], low=best["margin_low"], high=best["margin_high"])
    for row, lead in zip(with_decimals(best), with_decimals(margins), strict=True):
        held = row["task" if row["axis"] == "method" else "method"]
        margin = estimate(lead)
        swept = names.method if row["axis"] == "method" else names.task
        other = names.task if row["axis"] == "method" else names.method
        where = "all tasks" if held == ALL_TASKS else other(held)
        metric = row["metric"].replace("_", " ")
        rows.append([swept(row["sweep"]), where, row["setting"], metric, estimate(row), margin])
    is_tuned = best["method"].isin([one.label for one in names.study.tuned])
    advice = "the results use fresh seeds" if is_tuned.all() else "report it on fresh seeds"
    if is_tuned.any() and not is_tuned.all():
        advice += ", as the results of tuned methods do"
    caption = (
        "The best setting of each sweep, and its paired margin over the runner-up. The best of "
        f"many settings looks better than it is, so {advice}. {_means(best)}"
    )
    return Table("best", "Best settings", caption, header, rows, 4, best)


def settings_tables(
    names: Names, settings: pd.DataFrame, main: str, citation: str = ""
) -> Iterator[Table]:
    """The settings of the method `main`, then all that sets the other methods apart from it."""
    of_main, tasks = settings[settings["method"] == main], tasks_in_order(names.study)
    caption = f"The settings that ran on each task{citation}."
    for number, first in enumerate(range(0, len(tasks), _TASKS_ACROSS), 1):
        name = "settings" if number == 1 else f"settings-{number}"
        shown = tasks[first : first + _TASKS_ACROSS]
        header, rows, labels, data = _wide(
            of_main, ["setting"], shown, lambda row: row["text"], across="task"
        )
        header[1:] = map(names.task, header[1:])
        yield Table(name, f"Settings of {names.method(main)}", caption, header, rows, labels, data)
    others = settings[settings["method"].isin(set(names.study.methods("transfer")) - {main})]
    others = others.merge(of_main, how="left", on=["task", "setting"], suffixes=("", "_main"))
    others = others.loc[others["text"] != others["text_main"], settings.columns]
    header, rows = ["method", "setting", "value", "tasks"], []
    for cells_of_row, found in others.groupby(["method", "setting", "text"])["task"]:
        where = "all" if len(found) == len(tasks) else ", ".join(map(names.task, found))
        rows.append([*map(str, cells_of_row), where])
    caption = f"Each setting that {names.method(main)} lacks or has another value for."
    yield Table("methods", "Settings of the other methods", caption, header, rows, 4, others)


def physics_table(physics: pd.DataFrame, citation: str = "") -> Table:
    header, rows = ["task", "quantity", "part", "source", "target", "change"], []
    alike = physics.fillna({"part": ""}).groupby(
        ["task", "quantity", "before", "after"], sort=False
    )
    for row in alike["part"].agg(", ".join).reset_index().itertuples(index=False, name=None):
        task, quantity, before, after, parts = row
        percent = 100 * (after / before - 1) if before else None
        change = ABSENT if percent is None else f"{'+' if percent > 0 else ''}{plain(percent)}%"
        values = plain(before, 4), plain(after, 4), change
        rows.append([task, quantity.replace("_", " "), parts, *values])
    caption = f"Values read from the source and target models{citation}."
    if any("friction" in row[1] for row in rows):
        caption += (
            " Where two geoms touch, MuJoCo uses the larger of their frictions, so a change to one "
            "geom's friction may have no effect."
        )
    return Table("physics", "Physical changes", caption, header, rows, 3, physics)
