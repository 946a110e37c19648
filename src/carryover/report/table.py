"""How a printed table is declared, and how its numbers are rounded."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median_high
from typing import Any

import pandas as pd

from carryover.study.index import SOURCE

MINUS = "\N{MINUS SIGN}"
ABSENT = "\N{EN DASH}"
CODE = re.compile(r"`([^`]+)`")
"""Messages put a key or a command between backticks. A report sets it in a typewriter font."""
_MOST_DECIMALS = 6


class Bold(str):
    """A cell that is set in bold."""

    is_bold = True


@dataclass(frozen=True)
class Table:
    """Cells of plain text. The first `labels` columns are set left, and the rest right.

    Rows with the same first cell are shown as a group. `data` is written beside it as CSV.
    """

    name: str
    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int
    data: pd.DataFrame

    @property
    def is_grouped(self) -> bool:
        return len({row[0] for row in self.rows}) < len(self.rows)


def seeds_of_methods(runs: pd.DataFrame) -> "pd.Series[int]":
    """The number of seeds of each method on each task."""
    return runs[runs["method"] != SOURCE].value_counts(["task", "method"])


def count_of_seeds(counts: "pd.Series[Any]") -> str:
    """Such as `5 seeds` or `5 to 40 seeds`."""
    least, most = int(counts.min()), int(counts.max())
    span = f"{least} to {most}" if least < most else str(most)
    return f"{span} seeds" if most > 1 else "1 seed"


def plain(value: float, digits: int = 3) -> str:
    """`digits` significant digits, but every digit before the point."""
    if math.isnan(value):
        return ABSENT
    text = f"{value:.0f}" if 10**digits / 10 <= abs(value) < 1e10 else f"{value + 0.0:.{digits}g}"
    return text.replace("-", MINUS)


def _decimals_for(number: float, digits: int) -> int:
    return digits - 1 - math.floor(math.log10(float(f"{number:.{digits - 1}e}")))


def with_decimals(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """The rows of a table of estimates, with the same number of `decimals` for all of a metric.

    They show two digits of a typical interval's half width on most tasks, and one on all.
    All rows of a metric have `is_uneven` if any of its intervals is not symmetric.
    """
    needed: dict[Any, list[int]] = {}
    for (metric, *_), rows in table.groupby([*table.filter(["metric", "task", "family"])]):
        halves, largest = (rows["high"] - rows["low"]) / 2, rows["value"].abs().max()
        typical, decimals = halves[halves > 1e-9 * largest].median(), 0
        if largest > 0 and (rows["value"] % 1).any():
            wanted = _decimals_for(typical, 2) if typical > 0 else _decimals_for(largest, 3)
            decimals = min(wanted, _decimals_for(largest, 4))
        needed.setdefault(metric, []).append(decimals)
    chosen = {name: max(0, median_high(each), max(each) - 1) for name, each in needed.items()}
    skews = (table["high"] + table["low"] - 2 * table["value"]).abs()
    uneven = set(table.loc[skews > 1e-6 * (table["high"].abs() + table["low"].abs()), "metric"])
    return [
        row | {"decimals": chosen[row["metric"]], "is_uneven": row["metric"] in uneven}
        for row in table.to_dict("records")
    ]


def rounded(value: float, low: float, high: float, decimals: int | None = None) -> list[str]:
    """The value, its interval's half width, and the interval's ends. With no width, the value.

    By default they are rounded to two digits of the width.
    """
    half = (high - low) / 2
    numbers = (value, half, low, high) if half > 1e-9 * abs(value) else (value,)
    if decimals is None and len(numbers) > 1:
        decimals = _decimals_for(half, 2)
    if decimals is None or decimals > _MOST_DECIMALS or math.isnan(value):
        return [plain(number) for number in numbers]
    texts = (f"{round(number, decimals) + 0.0:.{max(0, decimals)}f}" for number in numbers)
    return [text.replace("-", MINUS) for text in texts]


def plus_minus(value: float, low: float, high: float, decimals: int | None = None) -> str:
    return " ± ".join(rounded(value, low, high, decimals)[:2])


def mean(row: Mapping[Any, Any]) -> str:
    """The value of a row alone. A censored mean is only a lower bound."""
    if row.get("censored", 0) > 0:
        return f"> {rounded(row['value'], math.nan, math.nan, row.get('decimals'))[0]}"
    return rounded(row["value"], row["low"], row["high"], row.get("decimals"))[0]


def estimate(row: Mapping[Any, Any]) -> str:
    """A row of `summary.csv` as text."""
    if row.get("censored", 0) > 0:
        return f"{mean(row)} ({row['seeds'] - int(row['censored'])}/{row['seeds']})"
    if row.get("is_uneven"):
        return with_ends(row)
    return plus_minus(row["value"], row["low"], row["high"], row.get("decimals"))


def with_ends(row: Mapping[Any, Any]) -> str:
    """For an interval that is not symmetric."""
    middle, *rest = rounded(row["value"], row["low"], row["high"], row.get("decimals"))
    return f"{middle} [{rest[1]}, {rest[2]}]" if rest else middle
