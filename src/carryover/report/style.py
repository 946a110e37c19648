"""A venue's sizes, and the one colour, line style and marker that each method has everywhere."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

from tueplots import figsizes, fontsizes

from carryover.study.study import Venue

# Paul Tol's muted scheme and Okabe and Ito's, both safe for colour-blind readers.
_COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#777777", "#CC79A7", "#E69F00"),
    *("#56B4E9", "#332288", "#882255", "#999933", "#000000"),
)
_LINES = ("-", (0, (4, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (1, 1.2)), (0, (2.2, 1)))
_MARKERS = "osD^vPX"
_USUAL_PLACES = {"scratch": 0, "warm-start": 2, "zero-shot": 3, "residual": 5, "kickstarting": 6}
_USUAL_PLACES |= {"calibrate": 7, "darc": 8, "jump-start": 9, "domain-randomisation": 10}
_YEARS = {"aistats": 2025, "jmlr": 2001, "tmlr": 2023}
"""The venues whose name in tueplots does not end in 2024."""
FONT = "STIXGeneral"
"""Matplotlib ships this Times-like font, so figures are the same on every machine."""
GUIDE: dict[str, Any] = {"color": "#555555", "linewidth": 0.6, "zorder": 1}
"""The look of a reference line."""

Looks = Mapping[str, Any]
"""Each method's `color`, `linestyle` and `marker`, in a dict that `Axes.plot` takes."""
LooksOf = Callable[[Iterable[str]], Looks]


def looks(labels: Iterable[str], preferred: Mapping[str, int]) -> Looks:
    """Pass all the methods of a study's part, so that each looks the same in every figure.

    One with a `preferred` place among the colours also looks the same in every study.
    """
    names, usual = sorted(set(labels)), _USUAL_PLACES | dict(preferred)
    owners = {usual[name]: name for name in names if name in usual}
    free = (at for at in count() if at not in owners)
    owners |= {next(free): name for name in names if name not in owners.values()}
    # The three lengths share no factor, so a whole look repeats only after 385 methods.
    cycles = {"color": _COLOURS, "linestyle": _LINES, "marker": _MARKERS}
    return {
        name: {key: cycle[at % len(cycle)] for key, cycle in cycles.items()}
        for at, name in owners.items()
    }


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
        "axes.prop_cycle": f"cycler(color={list(_COLOURS)})",
        "text.parse_math": True,
        "mathtext.fontset": "stix",
    }
