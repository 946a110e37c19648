"""How a figure is declared. `report.drawing` sizes it, lays it out and adds its legend.

Write labels in plain Unicode (β, ‖W − M‖): `$` starts no mathematics, so users' text stays text.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd
from matplotlib.axes import Axes

Scale = Literal["linear", "log"]


@dataclass(frozen=True)
class Panel:
    """One pair of axes. `draw` adds marks to them, and each labelled line joins the legend.

    `rows` names the heights 0, 1, 2, ... from the top, and `columns` the places 0, 1, 2, ... from
    the left, in place of numbers.
    """

    title: str
    x_label: str
    y_label: str
    draw: Callable[[Axes], None]
    x_scale: Scale = "linear"
    y_scale: Scale = "linear"
    rows: Sequence[str] = ()
    columns: Sequence[str] = ()


@dataclass(frozen=True)
class Figure:
    """Panels that share a legend and a caption. `name` is the stem of its files.

    `data` holds the numbers that it shows, and is written beside it as CSV. A figure with no
    panel is left out, and one with more than fit on a page continues in `name-part-2` and so on.
    """

    name: str
    title: str
    caption: str
    panels: Sequence[Panel]
    data: pd.DataFrame
