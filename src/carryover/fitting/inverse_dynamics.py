"""A first estimate of each joint's armature, damping and friction loss, which makers' files lack.

On a geared joint they can be hundreds of times what the links alone suggest, which is too far for
a search to travel. But the force that the links do not account for is linear in all three.
"""

from collections.abc import Iterator
from typing import NamedTuple

import mujoco
import numpy as np
from scipy.optimize import nnls

from carryover.arrays import Array
from carryover.fitting.freedom import Freedom
from carryover.fitting.predictor import Guess
from carryover.fitting.rollouts import Rollouts, Windows, typical
from carryover.fitting.tangent import difference, moved
from carryover.shifts import parts
from carryover.shifts.physics import Physics

_QUANTITIES = ("armature", "damping", "friction_loss")
_SPANS = (0.08, 0.32)
"""The seconds over which forces are averaged. Noisy sensors need the longer."""
_ROWS, LEAST_SPANS = 4_000, 6
_CREEP = 0.05
"""Below this share of its usual speed, a joint may be held by less than its full friction."""
_PLAUSIBLE = 0.25
"""The share of the unexplained force that any one of the three may well account for."""
_DECISIVE, _HELPFUL = 1 / 3, 0.8
"""Shares of the source's error. A delay alone can make a false estimate helpful."""
_REACH = 20.0
"""A search from the source cannot move a parameter by more than this many of its units."""


class Estimate(NamedTuple):
    """Estimated values and their units, each with an entry for every parameter of a `Physics`."""

    values: Array
    units: Array
    """A change that is large, but plausible in view of the logged forces."""


class Balance:
    """The equations of motion, averaged over short spans of a log.

    `forces`, as (spans, dofs), is what armature, damping and friction loss have to account for. It
    is NaN where a contact, a limit or a linkage may add to it.
    """

    def __init__(self, rollouts: Rollouts, spans: Windows) -> None:
        rows, self._places = np.unique(spans.rows, return_inverse=True)
        self._weights, physics = np.hanning(spans.length + 2)[1:-1], rollouts.simulator.physics
        before, after = (rollouts.starts(at, rollouts.smoothings[-1]) for at in (rows, rows + 1))
        changes = difference(model := physics.base, after, before)
        positions, self._speeds = np.hsplit(moved(model, before, changes / 2), [model.nq])
        self._accelerations = changes[:, model.nv :] / rollouts.simulator.period
        self.forces = self._averaged(self._unbalanced(model, positions, rollouts.log.actions[rows]))
        for at, drive, term in _linear(physics):
            if _QUANTITIES[term] != "friction_loss":
                self.forces += physics.source[at] * self.columns(drive)[..., term]

    def columns(self, drive: Array) -> Array:
        """The forces of one unit of each quantity, as (spans, dofs, 3).

        `drive` says how much each dof turns the motor that has them.
        """
        speeds = self._speeds @ drive
        directions = np.tanh(speeds / (_CREEP * speeds.std() + 1e-9))
        terms = self._averaged(np.column_stack([self._accelerations @ drive, speeds, directions]))
        return np.asarray(terms[:, None] * drive[:, None])

    def _averaged(self, rows: Array) -> Array:
        return np.tensordot(self._weights, rows[self._places], (0, 1))

    def _unbalanced(self, model: mujoco.MjModel, positions: Array, actions: Array) -> Array:
        """Returns each row's residual force: the model's force minus inertia times acceleration.

        Friction loss is left out. It is NaN where a contact or another constraint acts.
        """
        data, (inertial, constrained) = mujoco.MjData(model), np.zeros((2, model.nv))
        forces = np.empty_like(self._speeds)
        for at, force in enumerate(forces):
            data.qpos, data.qvel, data.ctrl = positions[at], self._speeds[at], actions[at]
            mujoco.mj_forward(model, data)
            mujoco.mj_mulM(model, data, inertial, self._accelerations[at])
            force[:] = data.qfrc_smooth - inertial
            if data.nefc > data.nf:
                # The weights differ, so that two constraints cannot cancel. Friction gets none.
                weights = np.sqrt(np.arange(data.nefc) + 2.0)
                weights[data.ne : data.ne + data.nf] = 0
                mujoco.mj_mulJacTVec(model, data, constrained, weights)
                force[constrained != 0] = np.nan
        return forces


def balances(rollouts: Rollouts, mask: Array, horizon: int) -> Iterator[Balance]:
    """Yields a `Balance` of the rows in `mask` for each span length."""
    period = rollouts.simulator.period
    for length in sorted({int(np.clip(round(span / period), 1, horizon)) for span in _SPANS}):
        spans = rollouts.windows(mask, length, max(length // 4, 1))
        yield Balance(rollouts, spans.at_most(max(_ROWS, 50 * length)))


def first_estimate(rollouts: Rollouts, mask: Array, horizon: int) -> Estimate | None:
    """Estimates armature, damping and friction from the rows of `mask`. None unless that helps.

    That is if its rollouts are far better than the source's, or better and it is out of reach.
    """
    freedom, physics = rollouts.simulator.freedom, rollouts.simulator.physics
    windows = rollouts.windows(mask, horizon, horizon).at_most(_ROWS)

    def error(values: Array) -> float:
        guess = Guess(physics.vector_of(values) - freedom.start, 0)
        return typical(rollouts.errors(guess, windows, rollouts.smoothings[-1]))

    estimates = [_regression(balance, freedom) for balance in balances(rollouts, mask, horizon)]
    errors = [error(estimate.values) for estimate in estimates]
    best = estimates[int(np.argmin(errors))]
    share = _HELPFUL if abs(physics.vector_of(best.values)).max() > _REACH else _DECISIVE
    return best if min(errors) < share * error(physics.source) else None


def _regression(balance: Balance, freedom: Freedom) -> Estimate:
    """Non-negative least squares, in which each joint's equations weigh the same."""
    physics, forces, free = freedom.physics, balance.forces.copy(), {}
    values, units, usable = physics.source.copy(), physics.units.copy(), np.isfinite(forces)
    for at, drive, term in _linear(physics):
        column = balance.columns(drive)[..., term]
        if freedom.free[freedom.leaders[at]] and np.count_nonzero(column[usable]) >= LEAST_SPANS:
            free[at] = column
        else:
            forces -= values[at] * column
    if free:
        scales = np.sqrt(np.nansum(forces**2, axis=0)) + 1e-12
        columns = np.column_stack([(column / scales)[usable] for column in free.values()])
        sizes, chosen = np.linalg.norm(columns, axis=0), list(free)
        values[chosen] = nnls(columns / sizes, (forces / scales)[usable])[0] / sizes
        units[chosen] = np.maximum.reduce([units[chosen], values[chosen], _PLAUSIBLE / sizes])
    return Estimate(values, units)


def _linear(physics: Physics) -> Iterator[tuple[int, Array, int]]:
    """Yields each of the `_QUANTITIES` parameters: its index, the dofs it acts on, and its kind."""
    joints, tendons = np.eye(physics.base.nv), parts.couplings(physics.base)
    for at, parameter in enumerate(physics.parameters):
        if (quantity := parameter.quantity.removeprefix("tendon_")) in _QUANTITIES:
            drives = joints if quantity == parameter.quantity else tendons
            yield at, drives[parameter.place], _QUANTITIES.index(quantity)
