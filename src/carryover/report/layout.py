"""A figure's panels at their final size, in inches. matplotlib places them and their legend."""

import math
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Canvas
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.textpath import text_to_path

from carryover.report.figure import Panel
from carryover.report.style import FONT, PageSizes

DPI = 300
_NARROWEST_PLOT, _WIDEST_LEGEND_NAME, _PAGE_HEIGHT = 1.4, 2.6, 6.4
_THOUSANDS = ticker.EngFormatter(sep="")


@cache
def _width(text: str, points: float) -> float:
    font = FontProperties(family=FONT, size=points)
    measure = text_to_path.get_text_width_height_descent
    return max(measure(line, font, False)[0] for line in text.split("\n")) / 72


def wrap(text: str, points: float, room: float) -> str:
    """Break `text` into lines that fit in `room`: at a label's joints, or else anywhere."""
    wrapper = textwrap.TextWrapper(len(text) or 1)
    wrapper.wordsep_re = re.compile(r"(\s+|(?<=[_-])|(?=@))")
    while _width(lines := wrapper.fill(text), points) > room and wrapper.width > 1:
        wrapper.width = max(1, max(map(len, lines.split("\n"))) - 1)
    return lines


def _row_name(text: str, size: PageSizes) -> str:
    """Narrow enough for two panels side by side."""
    return wrap(text, size.small_font, min(1.5, size.text / 2 - _NARROWEST_PLOT - 0.31))


def _lines(texts: Sequence[str]) -> int:
    return max((len(text.splitlines()) for text in texts), default=0)


def sheets(
    panels: Sequence[Panel],
    size: PageSizes,
    legend_names: Mapping[str, str] | None = None,
    columns: int | None = None,
) -> Iterator[Canvas]:
    """As many matplotlib figures as the panels need, each at most a page high.

    The lines whose labels are in `legend_names` come first in the legend, in that order.
    """
    names = [_row_name(row, size) for p in panels for row in p.rows]
    margin = max((_width(name, size.small_font) for name in names), default=0.5) + 0.3
    most = min(3, max(1, int(size.text / (_NARROWEST_PLOT + (margin if names else 0.3)))))
    columns = columns or (2 if len(panels) == 4 and most == 3 else min(most, len(panels)))
    single = size.column if size.column < size.text else 0.6 * size.text
    width = single if len(panels) == 1 and margin + _NARROWEST_PLOT < single else size.text
    line, rows = size.font / 60, max(len(panel.rows) for panel in panels)
    plot_height = max(0.6, rows * _lines(names) * (line + 0.03))
    plot = width / columns - margin, plot_height if rows else min(1.5, 0.6 * width / columns)
    per_sheet = columns * max(1, int(_PAGE_HEIGHT / (plot[1] + 0.55)))
    for first in range(0, len(panels), per_sheet):
        shown, sheet = panels[first : first + per_sheet], Canvas((1, 1), dpi=DPI)
        FigureCanvasAgg(sheet)
        grid = sheet.add_gridspec(math.ceil(len(shown) / columns), columns)
        lines = max(
            _fill(sheet.add_subplot(grid[at]), p, *plot, size) for at, p in enumerate(shown)
        )
        legend = _legend(sheet, width, size, legend_names or {})
        height = grid.nrows * (plot[1] + lines * line + 0.17) + legend
        sheet.set_size_inches(width, height)
        TightLayoutEngine(pad=0.4, h_pad=0.8, w_pad=1, rect=(0, legend / height, 1, 1)).execute(
            sheet
        )
        yield sheet


def pin_labels(sheet: Canvas) -> None:
    """Keep the axis labels where they were last measured, so that no draw measures again."""
    for axes in sheet.axes:
        for axis in (axes.xaxis, axes.yaxis):
            pixels = axis.label.get_transform().transform(axis.label.get_position())
            axis.set_label_coords(*axes.transAxes.inverted().transform(pixels))


def _fill(axes: Axes, panel: Panel, width: float, height: float, size: PageSizes) -> int:
    """Draw a panel, and count the lines of text above and below it."""
    if panel.log_x:
        axes.set_xscale("log")
    panel.draw(axes)
    _simplify_ticks(axes.xaxis, 5 if width > 2 else 3 if width < 1.3 else 4)
    _simplify_ticks(axes.yaxis, 5)
    names = ["0"]
    if panel.columns:
        shown = range(0, len(panel.columns), math.ceil(0.3 * len(panel.columns) / width))
        names = [wrap(panel.columns[at], size.small_font, 0.9 * width / len(shown)) for at in shown]
        axes.set_xticks(shown, names)
        axes.set_xlim(-0.5, len(panel.columns) - 0.5)
    if panel.rows:
        rows = [_row_name(name, size) for name in panel.rows]
        axes.set_yticks(range(len(rows)), rows)
        axes.set_ylim(len(rows) - 0.45, -0.55)
    title, x_label = (wrap(text, size.font, width) for text in (panel.title, panel.x_label))
    axes.set(title=title, xlabel=x_label, ylabel=wrap(panel.y_label, size.font, height))
    axes.set_label(", ".join(filter(None, (panel.title, panel.y_label, panel.x_label))))
    return _lines([title]) + _lines([x_label]) + _lines(names)


def _simplify_ticks(axis: Axis, most: int) -> None:
    """Few and short labels, such as 250k and 1e−5. Places that the panel chose are kept."""
    locator, (low, high) = axis.get_major_locator(), sorted(axis.get_view_interval())
    if isinstance(locator, ticker.AutoLocator) or (0 < high < 10 * low and axis.isDefault_majloc):
        axis.set_major_locator(ticker.MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]))
    elif isinstance(locator, ticker.LogLocator | ticker.SymmetricalLogLocator):
        locator.set_params(subs=(1, 3) if 0 < high < 100 * low else (1,), numticks=most + 1)
    places = [at for at in axis.get_majorticklocs() if low <= at <= high]
    # A locator's zero can be off by a rounding error.
    places = [0 if low < 0 and abs(at) < -1e-9 * low else at for at in places]
    is_large = max(map(abs, places), default=0) >= 1e4
    texts = [_THOUSANDS(at) if is_large and abs(at) >= 1 else f"{at:.10g}" for at in places]
    axis.set_ticks(places, [_THOUSANDS.fix_minus(text.replace("e-0", "e-")) for text in texts])
    axis.set_minor_locator(ticker.NullLocator())
    axis.offsetText.set_visible(False)


def _legend(sheet: Canvas, room: float, size: PageSizes, names: Mapping[str, str]) -> float:
    """Puts one legend under all the panels, and returns its height in inches."""
    found = (zip(*axes.get_legend_handles_labels(), strict=True) for axes in sheet.axes)
    lines = {label: handle for entries in found for handle, label in entries}
    handles = {name: lines.pop(label) for label, name in names.items() if label in lines} | lines
    if not handles:
        return 0
    labels = [wrap(label, size.small_font, _WIDEST_LEGEND_NAME) for label in handles]
    widths = sorted(_width(label, size.small_font) + size.small_font / 16 for label in labels)
    columns = max(n for n in range(1, len(labels) + 1) if n == 1 or sum(widths[-n:]) <= room)
    legend = sheet.legend(handles.values(), labels, loc="lower center", ncols=columns)
    for text, label in zip(legend.get_texts(), handles, strict=True):
        text.set_label(label)
    return legend.get_window_extent().height / DPI + 0.06
