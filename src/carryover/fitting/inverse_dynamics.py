"""A first estimate of each joint's armature, damping and friction loss, which makers' files lack.

On a geared joint they can be hundreds of times what the links alone suggest, which is too far for
a search to travel. But the force that the links do not account for is linear in all three.
"""

from typing import NamedTuple

import mujoco
import numpy as np
from scipy.optimize import nnls

from carryover.arrays import Array
from carryover.fitting.predictor import Guess
from carryover.fitting.rollouts import Rollouts, Windows, typical
from carryover.fitting.tangent import difference, moved

_QUANTITIES = ("armature", "damping", "friction_loss")
_SPANS = (0.08, 0.32)
"""The seconds over which forces are averaged. Noisy sensors need the longer."""
_ROWS, _LEAST_SPANS = 4_000, 6
_CREEP = 0.05
"""Below this share of its usual speed, a joint may be held by less than its full friction."""
_PLAUSIBLE = 0.25
"""The share of the unexplained force that any one of the three may well account for."""
_CLEARLY = 0.8
"""An estimate must bring the source's error down to this share."""


class Estimate(NamedTuple):
    """Each has an entry for every parameter of a `Physics`."""

    values: Array
    units: Array
    """A change that is large, but plausible in view of the logged forces."""


def first_estimate(rollouts: Rollouts, mask: Array, horizon: int) -> Estimate | None:
    """From the rows of `mask`. None unless its rollouts there clearly beat the source's."""
    freedom, period = rollouts.simulator.freedom, rollouts.simulator.period
    windows = rollouts.windows(mask, horizon, horizon).at_most(_ROWS)

    def error(values: Array) -> float:
        guess = Guess(freedom.physics.vector_of(values) - freedom.start, 0)
        return typical(rollouts.errors(guess, windows, rollouts.smoothings[-1]))

    best, lowest = None, _CLEARLY * error(freedom.physics.source)
    for length in sorted({int(np.clip(round(span / period), 1, horizon)) for span in _SPANS}):
        spans = rollouts.windows(mask, length, max(length // 4, 1))
        estimate = _regression(rollouts, spans.at_most(max(_ROWS, 50 * length)))
        if (found := error(estimate.values)) < lowest:
            best, lowest = estimate, found
    return best


def _regression(rollouts: Rollouts, spans: Windows) -> Estimate:
    """Non-negative least squares for each joint, on each span's weighted mean of the equations."""
    freedom, physics = rollouts.simulator.freedom, rollouts.simulator.physics
    rows, places = np.unique(spans.rows, return_inverse=True)
    weights = np.hanning(spans.length + 2)[1:-1]
    terms, forces = (
        np.tensordot(weights, each[places], (0, 1)) for each in _equations(rollouts, rows)
    )
    values, units = physics.source.copy(), physics.units.copy()
    is_free = np.isin(physics.quantities, _QUANTITIES) & freedom.free[freedom.leaders]
    for dof in np.unique(physics.places[is_free]):
        own = np.flatnonzero(is_free & (physics.places == dof))
        usable = np.isfinite(forces[:, dof])
        columns = terms[usable, dof][:, [_QUANTITIES.index(q) for q in physics.quantities[own]]]
        sizes = np.linalg.norm(columns, axis=0)
        if usable.sum() >= _LEAST_SPANS and sizes.all():
            force = forces[usable, dof] + columns @ physics.source[own]
            values[own] = nnls(columns / sizes, force)[0] / sizes
            plausible = np.maximum(values[own], _PLAUSIBLE * np.linalg.norm(force) / sizes)
            units[own] = np.maximum(units[own], plausible)
    return Estimate(values, units)


def _equations(rollouts: Rollouts, rows: Array) -> tuple[Array, Array]:
    """What each of the `_QUANTITIES` multiplies, and the force that the source leaves unexplained.

    They are (rows, dofs, 3) and (rows, dofs). The force is NaN where a contact, a limit or a
    linkage may add to it.
    """
    model = rollouts.simulator.physics.base
    before, after = (rollouts.starts(at, rollouts.smoothings[-1]) for at in (rows, rows + 1))
    changes = difference(model, after, before)
    positions, speeds = np.hsplit(moved(model, before, changes / 2), [model.nq])
    accelerations = changes[:, model.nv :] / rollouts.simulator.period
    directions = np.tanh(speeds / (_CREEP * speeds.std(axis=0) + 1e-9))
    forces = -model.dof_frictionloss * directions
    data, (inertial, constrained) = mujoco.MjData(model), np.zeros((2, model.nv))
    for at, row in enumerate(rows):
        data.qpos, data.qvel, data.ctrl = positions[at], speeds[at], rollouts.log.actions[row]
        mujoco.mj_forward(model, data)
        mujoco.mj_mulM(model, data, inertial, accelerations[at])
        forces[at] += data.qfrc_smooth - inertial
        if data.nefc > data.nf:
            # The weights differ, so that two constraints cannot cancel. Friction gets none.
            weights = np.sqrt(np.arange(data.nefc) + 2.0)
            weights[data.ne : data.ne + data.nf] = 0
            mujoco.mj_mulJacTVec(model, data, constrained, weights)
            forces[at, constrained != 0] = np.nan
    return np.stack([accelerations, speeds, directions], axis=-1), forces
