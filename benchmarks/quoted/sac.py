"""SAC's returns, beside published ones."""

from sources import markdown, table_of

from carryover.analysis.intervals import t_interval
from carryover.report.table import plus_minus

PUBLISHED = {"hopper": (1103, 2764), "walker": (690, 3914), "cheetah": (6156, 8112)}


def _returns(task, steps):
    curves = table_of("sac", "curves")
    return curves[(curves["task"] == task) & (curves["steps"] == steps)]


def _mean(task, steps):
    interval = t_interval(_returns(task, steps)["return"].to_numpy())
    return plus_minus(interval.value, interval.low, interval.high)


def sac_returns():
    rows = [[f"`{t}`", _mean(t, 50_000), _mean(t, 100_000), *p] for t, p in PUBLISHED.items()]
    header = ["Task", "At 50k steps", "At 100k", "Reference SAC", "Reference CrossQ"]
    return markdown(header, rows)
