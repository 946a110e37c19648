"""How a figure is declared. A group of them is a module's `figures(study, tables, looks)`.

Write labels in plain Unicode (β, ‖W − M‖): `$` starts no mathematics, so users' text stays text.
A title that is a task's label, and a row or a line that has a method's, are shown by their names.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes

MEAN_LINE, SEED_LINES, BAND, TIE_BAND, MARGIN = "mean", "seeds", "band", "tie", "margin"
"""The `gid` of marks that a caption must explain. It does so for those that were drawn."""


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
    `columns` fixes the number of panels in a row, and `methods` the order of the legend.
    """

    name: str
    title: str
    caption: str
    panels: Sequence[Panel]
    data: pd.DataFrame
    columns: int | None = None
    methods: Sequence[str] = ()

    def is_of(self, name: str) -> bool:
        """Whether it is the figure `name`, or a further set of its methods."""
        return name in (self.name, self.name.rpartition("-set-")[0])
