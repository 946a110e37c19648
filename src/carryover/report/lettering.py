"""Measuring and wrapping a figure's text before it is drawn, and its tick labels."""

import re
from collections.abc import Sequence
from functools import cache

from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.ticker import Formatter

from carryover.report.style import FONT

POINTS_PER_INCH = 72
LINE_SPACING = 1.1
_PIECE = re.compile(r"[^ @_-]*[ _-]|[^ @_-]+|@[^ @_-]*[ _-]?")


@cache
def _advance(character: str) -> float:
    font = get_font(findfont(FontProperties(family=FONT)))
    font.set_size(100, POINTS_PER_INCH)
    return font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100


def width(text: str, size: float) -> float:
    """The width in inches of the longest line of `text`, set in `size` points."""
    ems = max(sum(map(_advance, line)) for line in text.split("\n"))
    return ems * size / POINTS_PER_INCH


def height(text: str, size: float) -> float:
    return (LINE_SPACING + 0.05) * len(text.splitlines()) * size / POINTS_PER_INCH


def wrap(text: str, size: float, room: float) -> str:
    """Break `text` into lines of at most `room` inches: at a label's joints, or else anywhere."""
    lines = [""]
    for piece in _PIECE.findall(text):
        for part in [piece] if width(piece, size) <= room else piece:
            if lines[-1] and width((lines[-1] + part).rstrip(), size) > room:
                lines.append("")
            lines[-1] += part
    return "\n".join(line.strip() for line in lines)


def short_number(value: float, thousands: bool = True) -> str:
    """250k for 250000 and 1e-5 for 0.00001."""
    for unit, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if thousands and unit <= abs(value) < 1e12:
            return short_number(value / unit, thousands=False) + suffix
    text = re.sub(r"e\+?(-?)0?", r"e\1", f"{value + 0.0:.7g}")
    return text.replace("-", "\N{MINUS SIGN}")


class ShortTicks(Formatter):
    """Tick labels that need no offset or exponent in the panel's corner."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return short_number(x)

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        largest = max(map(abs, values), default=0.0)
        linear = self.axis is None or self.axis.get_scale() == "linear"  # type: ignore[union-attr]
        # A linear locator's zero can be off by a rounding error.
        cleaned = [0.0 if linear and abs(value) < 1e-12 * largest else value for value in values]
        return [short_number(value, thousands=largest >= 1e4) for value in cleaned]
