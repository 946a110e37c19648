"""The figures of docs/sac.md, and SAC's speed."""

import pandas as pd
from sources import markdown, output, table_of

from carryover.analysis.intervals import t_interval
from carryover.report.table import plus_minus

PUBLISHED = {"hopper": (1103, 2764), "walker": (690, 3914), "cheetah": (6156, 8112)}
SYSTEMS = {
    "carryover-sac": "defaults",
    "sb3-sac-default": "SB3, defaults",
    "carryover-sac-matched": "matched",
    "sb3-sac-matched": "SB3, matched",
    "carryover-sac-textbook": "`textbook`",
}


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


def sac_speed():
    rates = pd.DataFrame(output("sac-speed")).set_index(["robot", "system"])["steps_per_second"]
    rows = []
    for robot, own in rates.unstack().iterrows():
        cells = {name: f"{own[name]:,}" for name in SYSTEMS}
        cells["sb3-sac-default"] += f" ({own['carryover-sac'] / own['sb3-sac-default']:.1f}×)"
        ratio = own["carryover-sac-matched"] / own["sb3-sac-matched"]
        cells["sb3-sac-matched"] += f" ({ratio:.1f}×)"
        rows.append([robot, *cells.values()])
    return markdown(["Steps a second", *SYSTEMS.values()], rows)


def sb3_sac_return():
    peer = output("sb3-sac-return")
    return (
        f"After {peer['steps']:,} steps on {peer['robot']}, Stable-Baselines3's defaults return "
        f"{peer['return']:.0f} on one seed, and ours {_mean('cheetah', peer['steps'])} on five."
    )


def sac_memory():
    header = ["MB", "Replay buffers", "Peak, saving", "Peak, resuming", "The job asks for"]
    rows = (row.values() for row in output("sac-memory"))
    return markdown(header, [[f"`{name}`", *(f"{n:,}" for n in sizes)] for name, *sizes in rows])
