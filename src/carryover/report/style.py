"""A venue's sizes, and the one colour, line style and marker that each method has everywhere."""

from collections.abc import Iterable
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
_DASHES = ((), (4, 1.5), (5, 1.2, 1, 1.2), (1, 1.2), (2.2, 1))
_MARKERS = "osD^vPX"
_USUAL_PLACES = (
    (
        *("scratch", "atl", "warm-start", "zero-shot", "atl-source", "residual", "kickstarting"),
        *("calibrate", "darc", "jump-start", "domain-randomisation"),
    ),
    ("no-bias", "low-bias", "high-bias", "frozen", "oracle", "empirical-bayes"),
)
FONT = "STIXGeneral"
"""Matplotlib ships this Times-like font, so figures are the same on every machine."""
GUIDE = "#555555"
"""The colour of reference lines."""

_VENUES = {
    "icml": ("icml2024_half", "icml2024_full", "icml2024"),
    "aistats": ("aistats2025_half", "aistats2025_full", "aistats2025"),
    "aaai": ("aaai2024_half", "aaai2024_full", "aaai2024"),
    "neurips": (None, "neurips2024", "neurips2024"),
    "iclr": (None, "iclr2024", "iclr2024"),
    "jmlr": (None, "jmlr2001", "jmlr2001"),
    "tmlr": (None, "tmlr2023", "tmlr2023"),
}


@dataclass(frozen=True)
class Look:
    colour: str
    dashes: tuple[float, ...]
    marker: str

    @property
    def line(self) -> dict[str, Any]:
        """Keyword arguments for `Axes.plot`."""
        return {"color": self.colour, "linestyle": (0, self.dashes) if self.dashes else "-"}


def looks(labels: Iterable[str]) -> dict[str, Look]:
    """Pass all the methods of a study's part, so that each looks the same in every figure.

    A built-in method also looks the same in every study.
    """
    names = sorted(set(labels))
    places: dict[str, int] = {}
    for usual in _USUAL_PLACES:
        taken = set(places.values())
        places |= {name: at for at, name in enumerate(usual) if name in names and at not in taken}
    taken = set(places.values())
    free = (at for at in count() if at not in taken)
    return {name: _look(places[name] if name in places else next(free)) for name in names}


def _look(place: int) -> Look:
    # The three lengths share no factor, so a whole look repeats only after 385 methods.
    return Look(
        _COLOURS[place % len(_COLOURS)],
        _DASHES[place % len(_DASHES)],
        _MARKERS[place % len(_MARKERS)],
    )


@dataclass(frozen=True)
class Sizes:
    """Widths in inches and type sizes in points. `column` is `text` at a one-column venue."""

    column: float
    text: float
    font: float

    @property
    def small_font(self) -> float:
        return self.font - 1


def sizes(venue: Venue) -> Sizes:
    half, full, font = _VENUES[venue]
    column, text = (getattr(figsizes, name)()["figure.figsize"][0] for name in (half or full, full))
    return Sizes(column, text, getattr(fontsizes, font)()["font.size"])


def rc_params(size: Sizes) -> dict[str, Any]:
    return {
        "font.family": FONT,
        "pdf.fonttype": 42,
        "text.parse_math": False,
        # Unhinted text is as wide in a PNG as in the PDF, which is what the layout measures.
        "text.hinting": "no_hinting",
        **dict.fromkeys(("font.size", "axes.labelsize", "axes.titlesize"), size.font),
        **dict.fromkeys(("legend.fontsize", "xtick.labelsize", "ytick.labelsize"), size.small_font),
        **dict.fromkeys(("axes.linewidth", "xtick.major.width", "ytick.major.width"), 0.5),
        **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 2.5),
        **dict.fromkeys(("xtick.major.pad", "ytick.major.pad", "axes.labelpad"), 2),
        **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
        "lines.linewidth": 1.2,
        "lines.markersize": 3,
        "lines.markeredgewidth": 0,
        "axes.xmargin": 0.03,
    }
