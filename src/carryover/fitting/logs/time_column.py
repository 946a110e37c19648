"""A log's column `time`: where episodes begin, and whether rows are a control period apart."""

import numpy as np

from carryover.arrays import Array
from carryover.fitting.logs.formats import Table

_RATE_TOLERANCE = 0.05


def refuse_wrong_times(table: Table, times: Array, starts: Array, period: float) -> Array:
    """Gives the rows that begin an episode. So does one whose clock is back at the first time."""
    starts = starts.copy()
    starts[1:] |= (times[1:] <= times[0]) & (times[:-1] > times[0])
    rows = np.flatnonzero(~starts)
    gaps = times[rows] - times[rows - 1]
    if len(rows) and abs((usual := np.median(gaps)) / period - 1) > _RATE_TOLERANCE:
        hint = "Give the time in seconds" if usual > 100 * period else "Log at the control rate"
        raise table.error(
            rows[0],
            f"rows are {usual:.4g} s apart, but the robot's control period is {period:g} s. {hint}",
        )
    for at in np.flatnonzero(abs(gaps / period - 1) > 0.5)[:1]:
        raise table.error(
            rows[at],
            f"there is a gap in time: it moves by {gaps[at]:.4g} s here, not {period:g} s. Begin "
            "another `episode` at this row",
        )
    return starts
