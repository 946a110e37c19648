"""A venue's sizes, and the one colour, line style and marker that each method has everywhere."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from tueplots import figsizes, fontsizes

from carryover.study.document import natural_order
from carryover.study.index import SOURCE
from carryover.study.study import Study, Venue
from carryover.study.style import COLOURS, colour_places

_LINES = ("-", (0, (4, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (1, 1.2)), (0, (2.2, 1)))
_MARKERS = "osD^vPX"
_YEARS = {"aistats": 2025, "jmlr": 2001, "tmlr": 2023}
"""The venues whose name in tueplots does not end in 2024."""
FONT = "STIXGeneral"
"""Matplotlib ships this Times-like font, so figures are the same on every machine."""
GUIDE: dict[str, Any] = {"color": "#555555", "linewidth": 0.6, "zorder": 1}
"""The look of a reference line."""


@dataclass(frozen=True)
class Looks:
    """`looks[label]` is a method's `color`, `linestyle` and `marker`, as `Axes.plot` takes them."""

    by_label: Mapping[str, dict[str, Any]]
    seed_lines: bool | None = None

    @classmethod
    def of(cls, study: Study) -> "Looks":
        style, by_label = study.style, {}
        # The three lengths share no factor, so a whole look repeats only after 1,085 methods.
        cycles = {"color": COLOURS, "linestyle": _LINES, "marker": _MARKERS}
        for label, place in colour_places([*methods_in_order(study), SOURCE], style.places).items():
            by_label[label] = {key: cycle[place % len(cycle)] for key, cycle in cycles.items()}
            if colour := style.colors.get(label) or style.colors.get(label.partition("@")[0]):
                by_label[label]["color"] = colour
        return cls(by_label, style.seed_lines)

    def __getitem__(self, label: str) -> Any:
        return self.by_label[label]


def methods_in_order(study: Study) -> list[str]:
    """The labels of the methods and their sweeps, as legends and tables list them."""
    sweeps = [one.base for one in study.swept if one.axis == "method"]
    labels = sorted([*study.methods(), *sweeps], key=natural_order)
    return list(dict.fromkeys([*(study.style.order or ()), *labels]))


def in_order(table: pd.DataFrame, study: Study) -> pd.DataFrame:
    """Sorts each task's methods as `style.order` asks, and a sequence's tasks as they train."""
    if study.style.order and "method" in table:
        ranks = {label: rank for rank, label in enumerate(methods_in_order(study))}
        keys = table.filter(["task", "family"]).assign(rank=table["method"].map(ranks))
        table = _sorted_by(keys, table)
    return in_sequence(table, study)


def tasks_in_order(study: Study) -> list[str]:
    """The transfer tasks by label, but each later than the one that it is `after`."""
    return sorted(study.transfer.tasks, key=study.transfer.up_to) if study.transfer else []


def in_sequence(table: pd.DataFrame, study: Study) -> pd.DataFrame:
    """Sorts the tasks of rows that agree to the left of `task`, if their labels would mislead."""
    tasks = tasks_in_order(study)
    if tasks == sorted(tasks) or "task" not in table:
        return table
    left = table.columns[: list(table.columns).index("task")]
    keys = pd.DataFrame({name: pd.factorize(table[name])[0] for name in left}, index=table.index)
    ranks = {label: rank for rank, label in enumerate(tasks)}
    return _sorted_by(keys.assign(task=table["task"].map(ranks)), table)


def _sorted_by(keys: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    return table.iloc[keys.reset_index(drop=True).sort_values([*keys], kind="stable").index]


@dataclass(frozen=True)
class PageSizes:
    """Widths in inches and type sizes in points. `column` is `text` at a one-column venue."""

    column: float
    text: float
    font: float
    small_font: float


def sizes(venue: Venue) -> PageSizes:
    name = f"{venue}{_YEARS.get(venue, 2024)}"
    ends = ("", "") if hasattr(figsizes, name) else ("_half", "_full")
    column, text = (getattr(figsizes, name + end)()["figure.figsize"][0] for end in ends)
    font = getattr(fontsizes, name)()["font.size"]
    return PageSizes(column, text, font, font - 1)


def rc_params(size: PageSizes) -> dict[str, Any]:
    return {
        "font.family": FONT,
        "pdf.fonttype": 42,
        "text.parse_math": False,
        # Unhinted text is as wide in the PNG, where the layout measures it, as in the PDF.
        "text.hinting": "no_hinting",
        **dict.fromkeys(("font.size", "axes.labelsize", "axes.titlesize"), size.font),
        **dict.fromkeys(("legend.fontsize", "xtick.labelsize", "ytick.labelsize"), size.small_font),
        **dict.fromkeys(("axes.linewidth", "xtick.major.width", "ytick.major.width"), 0.5),
        **dict.fromkeys(("xtick.major.size", "ytick.major.size", "legend.handlelength"), 2.5),
        **dict.fromkeys(("xtick.major.pad", "ytick.major.pad", "axes.labelpad"), 2),
        **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
        **dict.fromkeys(("legend.borderaxespad", "legend.labelspacing"), 0.3),
        **{"legend.borderpad": 0, "legend.columnspacing": 1.2, "legend.handletextpad": 0.6},
        **{"lines.linewidth": 1.2, "lines.markersize": 3, "lines.markeredgewidth": 0},
        **{"axes.xmargin": 0.03, "axes.titley": 1, "axes.titlepad": 4},
    }


def user_params(size: PageSizes) -> dict[str, Any]:
    """What a user's function gets besides `rc_params`: a column's width, colours, mathematics."""
    width = size.column if size.column < size.text else 0.6 * size.text
    return {
        "figure.figsize": (width, 0.62 * width),
        "figure.constrained_layout.use": True,
        "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
        "text.parse_math": True,
        "mathtext.fontset": "stix",
    }
