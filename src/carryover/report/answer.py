"""A study's answer in a few sentences, from its tables."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from carryover.analysis.baselines import baselines
from carryover.analysis.files import ALL_TASKS, Tables
from carryover.analysis.names import Names
from carryover.analysis.verdicts import OWN_PAPER
from carryover.report.table import plain

MOST_CLAIMS, MOST_TASKS, MOST_FAMILIES = 3, 3, 2


def answer(names: Names, tables: Tables) -> list[str]:
    return [*_claims(tables["claims"]), *_transfer(names, tables), *_meta(names, tables)]


def _claims(claims: pd.DataFrame) -> Iterator[str]:
    """A claim's last row is that of all its tasks."""
    own = claims[claims["paper"] == OWN_PAPER].drop_duplicates("claim", keep="last")
    yield from (row["sentence"] for row in own.head(MOST_CLAIMS).to_dict("records"))


def _transfer(names: Names, tables: Tables) -> Iterator[str]:
    if not (part := names.study.transfer):
        return
    areas = tables["summary"].query("part == 'transfer' and metric == 'area'")
    if len(part.tasks) > MOST_TASKS and "iqm" in tables:
        first, *others = _ranked(tables["iqm"].query("metric == 'area'"))
        show = names.on([ALL_TASKS]).method
        rest = "".join(f", {show(row['method'])} {row['value']:.2f}" for row in others[:3])
        yield (
            "Over all tasks, with 0 for a random policy and 1 for each task's best method, the "
            f"interquartile mean of the return over training is: {show(first['method'])} "
            f"{first['value']:.2f}{rest}."
        )
        return
    for task in list(part.tasks)[:MOST_TASKS]:
        (best, *others), show = _ranked(areas[areas["task"] == task]), names.on([task]).method
        text = f"On {names.task(task)}, {show(best['method'])} has the highest mean return"
        text += f" over training, {plain(best['value'])}"
        rivals = [row for row in others if row["method"] in baselines(names.study)] or others[:1]
        listed = " and ".join(f"{plain(row['value'])} for {show(row['method'])}" for row in rivals)
        doubts = [show(row["method"]) for row in rivals if not _is_clear(tables, best, row)]
        caveat = f" Its lead over {' and '.join(doubts)} may be chance." * bool(doubts)
        yield f"{text}{f', against {listed}' * bool(rivals)}.{caveat}"


def _is_clear(tables: Tables, best: Mapping[Any, Any], rival: Mapping[Any, Any]) -> bool:
    """By the interval of their paired difference, or else if their own do not overlap."""
    keys = ["task", "method", "baseline", "metric"]
    leads = tables.get("comparisons", pd.DataFrame(columns=[*keys, "low"])).set_index(keys)["low"]
    low = leads.get((best["task"], best["method"], rival["method"], "area"))
    return bool((best["low"] - rival["high"] if low is None else low) > 0)


def _meta(names: Names, tables: Tables) -> Iterator[str]:
    if not (part := names.study.meta):
        return
    regrets = tables["summary"].query("part == 'meta' and metric == 'transfer_regret'")
    kinds = regrets["method"].map({label: method.kind for label, method in part.methods.items()})
    for family in list(part.families)[:MOST_FAMILIES]:
        own = regrets["task"] == family
        # The oracle is given what the others must learn.
        learned = _ranked(regrets[own & ~kinds.isin(["oracle", "no-bias"])])
        *_, best = learned or _ranked(regrets[own])
        text = f"On {names.task(family)}, {names.method(best['method'])} has the least regret"
        text += f"{' of the methods that meta-learn' * bool(learned)}, {plain(best['value'])}"
        for plain_one in _ranked(regrets[own & (kinds == "no-bias")])[-1:] if learned else ():
            text += f", against {plain(plain_one['value'])} with no meta-learning"
        yield f"{text}."


def _ranked(rows: pd.DataFrame) -> list[dict[Any, Any]]:
    return rows.sort_values("value", ascending=False, kind="stable").to_dict("records")
