"""How a printed table is declared, and how its numbers are rounded."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

MINUS = "\N{MINUS SIGN}"
ABSENT = "\N{EN DASH}"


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


def plain(value: float, digits: int = 3) -> str:
    """`digits` significant digits, but every digit before the point."""
    if math.isnan(value):
        return ABSENT
    text = f"{value:.0f}" if 10**digits / 10 <= abs(value) < 1e10 else f"{value + 0.0:.{digits}g}"
    return text.replace("-", MINUS)


def rounded(value: float, low: float, high: float) -> list[str]:
    """The value, its interval's half width, and the interval's ends, to two digits of the width.

    With no width there is only the value, as `plain` gives it.
    """
    half = (high - low) / 2
    if not half > 1e-9 * abs(value):
        return [plain(value)]
    places = 1 - math.floor(math.log10(float(f"{half:.1e}")))
    numbers = (round(number, places) + 0.0 for number in (value, half, low, high))
    if places > 6:
        return [plain(number) for number in numbers]
    return [f"{number:.{max(0, places)}f}".replace("-", MINUS) for number in numbers]


def plus_minus(value: float, low: float, high: float) -> str:
    return " ± ".join(rounded(value, low, high)[:2])


def estimate(row: Mapping[Any, Any]) -> str:
    """A row of `summary.csv` as text. A censored mean is only a lower bound."""
    if row.get("censored", 0) > 0:
        return f"> {plain(row['value'])} ({row['seeds'] - int(row['censored'])}/{row['seeds']})"
    return plus_minus(row["value"], row["low"], row["high"])


def with_ends(row: Mapping[Any, Any]) -> str:
    """For an interval that is not symmetric."""
    middle, *rest = rounded(row["value"], row["low"], row["high"])
    return f"{middle} [{rest[1]}, {rest[2]}]" if rest else middle
