"""How a figure is declared. A group of them is a module's `figures(study, tables, looks)`.

Write labels in plain Unicode (β, ‖W − M‖): `$` starts no mathematics, so users' text stays text.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes


@dataclass(frozen=True)
class Panel:
    """One pair of axes. `draw` adds marks to them, and each labelled line joins the legend.

    `rows` names the heights 0, 1, 2, ... from the top, and `columns` the places from the left.
    """

    title: str
    x_label: str
    y_label: str
    draw: Callable[[Axes], None]
    log_x: bool = False
    rows: Sequence[str] = ()
    columns: Sequence[str] = ()


@dataclass(frozen=True)
class Figure:
    """Panels that share a legend and a caption. With none, the figure is left out.

    `name` is the stem of its files. `data` holds its numbers, and is written beside it as CSV.
    """

    name: str
    title: str
    caption: str
    panels: Sequence[Panel]
    data: pd.DataFrame
