"""Open-loop rollouts against the log, on rows that the fit never saw."""

import io

import numpy as np
from matplotlib.figure import Figure
from mujoco import mjtJoint

from carryover.fitting.identification import Identified
from carryover.shifts.parts import entry_names

_ROLLOUTS, _PANELS, _ACROSS = 8, 12, 3


def motion_png(found: Identified) -> bytes:
    """Returns a PNG of the logged, source and fitted positions in a few rollouts.

    If there are many joints, it shows those where the source model's error is largest.
    """
    log, model, windows = found.rollouts.log, found.subject.model, found.windows
    apart = [0]
    for at, first in enumerate(windows.firsts):
        if first >= windows.firsts[apart[-1]] + windows.length:
            apart.append(at)
    shown = np.array(apart)[np.unique(np.linspace(0, len(apart) - 1, _ROLLOUTS).astype(int))]
    # A joint that can travel far, such as a free one, is shown from the rollout's start.
    logged = -found.rollouts.holding(windows)[shown]
    dofs = np.arange(log.unread, model.nv)
    kinds = model.jnt_type[joints := model.dof_jntid[dofs]]
    is_limited_slide = (kinds == mjtJoint.mjJNT_SLIDE) & model.jnt_limited[joints].astype(bool)
    is_plain = (kinds == mjtJoint.mjJNT_HINGE) | is_limited_slide
    logged += is_plain * log.states[windows.firsts[shown, None], model.jnt_qposadr[joints]][:, None]
    worst = np.sort(
        np.argsort(-abs(found.source.errors).mean(axis=(0, 1)), kind="stable")[:_PANELS]
    )
    names, across = entry_names(model, model.jnt_dofadr, model.nv), _ACROSS if len(worst) > 4 else 1
    down = -(-len(worst) // across)
    figure = Figure(figsize=(10, 1.2 + 2.2 * down), layout="constrained")
    length = windows.length
    times = (np.arange(len(shown))[:, None] * 1.1 * length + np.arange(length)) * found.subject.step
    lines = (
        (0, "logged", "black", "-", 2.2),
        (found.source.errors[shown], "source model", "#D55E00", "--", 1.1),
        (found.fitted.errors[shown], "fitted model", "#56B4E9", "-", 1.1),
    )
    for panel, entry in enumerate(worst, start=1):
        axes = figure.add_subplot(down, across, panel)
        axes.set_title(names[dofs[entry]], parse_math=False)
        for errors, label, colour, style, width in lines:
            values = (logged + errors)[..., entry]
            drawn = axes.plot(times.T, values.T, color=colour, linestyle=style, linewidth=width)
            drawn[0].set_label(label)
        axes.spines[["top", "right"]].set_visible(False)
    legend = axes.get_legend_handles_labels()
    figure.legend(*legend, loc="outside upper center", ncols=3, frameon=False)
    figure.supxlabel("Held-out open-loop rollouts, side by side (s)")
    figure.supylabel("Position (rad or m)")
    figure.savefig(file := io.BytesIO(), format="png", dpi=130, metadata={"Software": None})
    return file.getvalue()
