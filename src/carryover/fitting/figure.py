"""Predicted against logged motion, on rows that the fit never saw."""

import io

import numpy as np
from matplotlib.figure import Figure

from carryover.fitting.logs.reading import joint_names
from carryover.fitting.predictor import Predictor
from carryover.fitting.summary import HeldOut
from carryover.fitting.tangent import difference

_ROWS, _PANELS, _ACROSS = 60, 12, 3


def motion_png(predictor: Predictor, predictions: HeldOut) -> bytes:
    """Each joint's velocity, or its mean over the step if none was logged, one step ahead."""
    model, log, period = predictor.simulator.model, predictor.log, predictor.simulator.period
    pieces, scale = predictions.fitted.pieces.first(_ROWS), predictor.sensors.scale
    after = log.states[pieces.rows + 1]
    logged, entries = after[:, model.nq :], slice(model.nv, None)
    if not log.has_velocities:
        logged = difference(model, after, log.states[pieces.rows])[:, : model.nv] / period
        entries, scale = slice(model.nv), scale / period
    source, fitted = (logged + (each.errors * scale)[:_ROWS, entries] for each in predictions)
    worst = np.sort(np.argsort(-abs(source - logged).mean(axis=0), kind="stable")[:_PANELS])
    names, down = joint_names(model, model.jnt_dofadr, model.nv), -(-len(worst) // _ACROSS)
    figure = Figure(figsize=(10, 0.8 + 2 * down), layout="constrained")
    steps, breaks = np.arange(len(pieces), dtype=float), np.flatnonzero(pieces.ages == 0)[1:]
    for panel, dof in enumerate(worst, start=1):
        axes = figure.add_subplot(down, min(_ACROSS, len(worst)), panel, title=names[dof])
        axes.plot(
            steps, logged[:, dof], "o", color="black", markersize=2.5, label="logged", zorder=3
        )
        for values, label, look in (
            (source, "source model", {"color": "#D55E00", "linestyle": "--"}),
            (fitted, "fitted model", {"color": "#0072B2", "linestyle": "-"}),
        ):
            line = (np.insert(column, breaks, np.nan) for column in (steps, values[:, dof]))
            axes.plot(*line, label=label, linewidth=1, c=look["color"], ls=look["linestyle"])
        axes.spines[["top", "right"]].set_visible(False)
    legend = axes.get_legend_handles_labels()
    figure.legend(*legend, loc="outside upper center", ncols=3, frameon=False)
    figure.supxlabel("Held-out rows, each predicted from the rows before it")
    figure.supylabel("Velocity (m/s or rad/s)")
    figure.savefig(file := io.BytesIO(), format="png", dpi=130, metadata={"Software": None})
    return file.getvalue()
