"""Counterparts of Figures 3 to 5 of the Adapt-to-Learn paper, and the ablation of its readings."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from carryover.analysis.baselines import of_kind
from carryover.analysis.files import Tables
from carryover.analysis.run_tables import PROGRESS_POINTS
from carryover.papers.atl import roles
from carryover.report import marks
from carryover.report.figure import Figure
from carryover.report.transfer_figures import Looks, curve_data, curve_panels, lead_panels
from carryover.study.transfer import TransferPart

_BETA_LIMITS = (-0.03, 1.03)


def on_common_steps(progress: pd.DataFrame, column: str) -> pd.DataFrame:
    """Seeds record at different steps, so interpolate them over the range that they all cover."""
    rows = []
    for (task, method), runs in progress.groupby(["task", "method"]):
        seeds = {seed: run.dropna(subset=column) for seed, run in runs.groupby("seed")}
        if any(run.empty for run in seeds.values()):
            continue
        first = max(run["steps"].iloc[0] for run in seeds.values())
        last = max(first, min(run["steps"].iloc[-1] for run in seeds.values()))
        grid = np.unique(np.linspace(first, last, PROGRESS_POINTS).round().astype(int))
        for seed, run in seeds.items():
            values = np.interp(grid, run["steps"], run[column])
            rows += [(task, method, seed, *point) for point in zip(grid, values, strict=True)]
    return pd.DataFrame(rows, columns=["task", "method", "seed", "steps", column])


def training(part: TransferPart, tables: Tables, look: Looks) -> Iterator[Figure]:
    if "progress" not in tables:
        return
    labels = [label for label, entry in part.methods.items() if entry.settings.kind == "atl"]
    progress = tables["progress"][tables["progress"]["method"].isin(labels)]
    total, closeness, beta = (
        on_common_steps(progress, column)
        for column in ("intrinsic_return", "intrinsic_mean", "beta")
    )
    totals = curve_panels(total, "intrinsic_return", "Intrinsic return", look)
    means = curve_panels(closeness, "intrinsic_mean", "Mean k per step", look)
    betas = curve_panels(beta, "beta", "β", look, _BETA_LIMITS)
    yield Figure(
        "intrinsic-return",
        "ATL's intrinsic return",
        "Minus the sum of exp ζ over an episode, as in the paper's Figure 3. It also grows in size "
        f"when the robot merely survives for longer. {marks.SEEDS_NOTE}",
        totals,
        curve_data(total, "intrinsic_return"),
    )
    yield Figure(
        "intrinsic-mean",
        "How closely ATL follows the source",
        "The mean of k per step, which is 1 when the target moves just as the source would. "
        f"{marks.SEEDS_NOTE}",
        means,
        curve_data(closeness, "intrinsic_mean"),
    )
    yield Figure(
        "beta",
        "ATL's mixing weight",
        "β weighs following the source, at 1, against the task's own reward, at 0, as in the "
        f"paper's Figure 4. {marks.SEEDS_NOTE}",
        betas,
        curve_data(beta, "beta"),
    )
    crippled = [
        t for t in sorted(part.tasks) if roles.paper_task(part.tasks[t]) == roles.CRIPPLED_TASK
    ]
    if crippled and any(panel.title == crippled[0] for panel in betas):
        curves = tables["curves"][tables["curves"]["task"] == crippled[0]]
        panels = [*curve_panels(curves, "return", "Return", look), *means, *betas]
        data = _stacked({"return": curves, "intrinsic_mean": closeness, "beta": beta})
        yield Figure(
            "crippled-robot",
            "The crippled robot",
            f"Return, closeness to the source's steps and β on {crippled[0]}, whose front leg has "
            f"no motors, as in the paper's Figure 5. {marks.SEEDS_NOTE}",
            [replace(panel, title="") for panel in panels if panel.title == crippled[0]],
            data[data["task"] == crippled[0]],
        )


def _stacked(frames: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(curve_data(frame, y).assign(metric=y) for y, frame in frames.items())


def ablation(part: TransferPart, tables: Tables, look: Looks) -> Iterator[Figure]:
    if "ablation" not in tables:
        return
    reference, runs = of_kind(part, "atl"), tables["leads"]
    leads = tables["ablation"][tables["ablation"]["method"] != reference]
    yield Figure(
        "ablation",
        "Readings of ATL",
        f"Area under the learning curve of each reading of ATL, less that of {reference} with the "
        f"same seed and budget. {marks.DOTS_NOTE}",
        lead_panels(
            leads, runs[(runs["baseline"] == reference) & (runs["metric"] == "area")], look
        ),
        leads,
    )
