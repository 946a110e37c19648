"""A study's answer in a few sentences, from its tables."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from carryover.analysis.baselines import baselines
from carryover.analysis.files import ALL_TASKS, Tables
from carryover.analysis.names import Names
from carryover.analysis.verdicts import THIS_STUDY
from carryover.report.table import plain

MOST_CLAIMS, MOST_TASKS = 3, 3


def answer(names: Names, tables: Tables) -> list[str]:
    return [*_claims(tables["claims"]), *_transfer(names, tables)]


def _claims(claims: pd.DataFrame) -> Iterator[str]:
    """A claim's last row is that of all its tasks."""
    stated = claims[claims["paper"] == THIS_STUDY].drop_duplicates("claim", keep="last")
    yield from (row["sentence"] for row in stated.head(MOST_CLAIMS).to_dict("records"))


def _transfer(names: Names, tables: Tables) -> Iterator[str]:
    if not (part := names.study.transfer):
        return
    areas = tables["summary"].query("part == 'transfer' and metric == 'area'")
    if len(part.tasks) > MOST_TASKS and "iqm" in tables and tables["iqm"]["method"].nunique() > 1:
        first, *others = ranked(tables["iqm"].query("metric == 'area'"))
        show = names.on([ALL_TASKS]).method
        rest = "".join(f", {show(row['method'])} {row['value']:.2f}" for row in others[:3])
        absent = ", ".join(map(show, sorted(set(areas["method"]) - set(tables["iqm"]["method"]))))
        caveat = f" This leaves out methods that miss some runs, and may do better: {absent}."
        yield (
            "Over all tasks, with 0 for a random policy and 1 for each task's best of the methods "
            "that ran on all, the interquartile mean of the return over training is: "
            f"{show(first['method'])} {first['value']:.2f}{rest}.{caveat if absent else ''}"
        )
        return
    for task in list(part.tasks)[:MOST_TASKS]:
        (best, *others), show = ranked(areas[areas["task"] == task]), names.on([task]).method
        text = f"On {names.task(task)}, {show(best['method'])} has the highest mean return"
        text += f" over training, {plain(best['value'])}"
        rivals = [row for row in others if row["method"] in baselines(names.study)] or others[:1]
        listed = " and ".join(f"{plain(row['value'])} for {show(row['method'])}" for row in rivals)
        unclear = [show(row["method"]) for row in rivals if not _is_clear(tables, best, row)]
        caveat = f" Its lead over {' and '.join(unclear)} may be chance." if unclear else ""
        yield f"{text}, against {listed}.{caveat}" if rivals else f"{text}."


def _is_clear(tables: Tables, best: Mapping[Any, Any], rival: Mapping[Any, Any]) -> bool:
    """Whether the paired difference's interval is above 0, or else the two do not overlap."""
    keys = ["task", "method", "baseline", "metric"]
    leads = tables.get("comparisons", pd.DataFrame(columns=[*keys, "low"])).set_index(keys)["low"]
    low = leads.get((best["task"], best["method"], rival["method"], "area"))
    return bool((best["low"] - rival["high"] if low is None else low) > 0)


def ranked(rows: pd.DataFrame) -> list[dict[Any, Any]]:
    return rows.sort_values("value", ascending=False, kind="stable").to_dict("records")
