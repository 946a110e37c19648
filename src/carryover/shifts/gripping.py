"""Changing the floor's contacts in a compiled model, where no explicit pair can be added.

MuJoCo mixes each contact's parameters from those of its two geoms, so the geoms must carry them.

Fits and `domain-randomisation`'s `spread` vary friction in this way. As a side effect, friction
also changes between the robot's own parts, and on a second kind of floor.
"""

import copy
from dataclasses import replace
from functools import cached_property

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.shifts import softness
from carryover.shifts.contacts import Contacts, all_contacts, floor_contacts, set_pairs

_FIELDS = (
    *(f"geom_{name}" for name in ("priority", "condim", "friction", "solref", "solimp")),
    *(f"pair_{name}" for name in ("dim", "friction", "solref", "solimp")),
)
_ODDS = [0, 1, 3]
"""The entries of `solimp` that lie between 0 and 1."""


class Floor:
    """Sets the floor contacts of models like `model`, which must not be changed afterwards.

    Where it can, each geom of the robot carries its own contact. Where that would alter another
    contact, as with two kinds of floor, each geom and each floor changes by the mean change of its
    contacts. Either way, unchanged contacts give the model as it was.
    """

    def __init__(self, model: mujoco.MjModel) -> None:
        self._base, self.contacts = model, floor_contacts(model)
        self._is_mixed = self.contacts.pair < 0

    def restore(self, model: mujoco.MjModel) -> None:
        for field in _FIELDS:
            getattr(model, field)[:] = getattr(self._base, field)
        model.opt.fricmix, model.opt.solmix = self._base.opt.fricmix, self._base.opt.solmix

    def set(self, model: mujoco.MjModel, wanted: Contacts) -> None:
        """Sets the model's floor contacts to `wanted`: `self.contacts` with other values."""
        self._set(model, wanted, self._carried)

    @cached_property
    def _carried(self) -> Array:
        """A mask of the contacts that can be set through the robot's geoms with no side effect."""
        base, contacts, model = self._base, self.contacts, copy.copy(self._base)
        same = replace(contacts, solref=-softness.spring_and_damper(base, contacts.solref))
        has_say = base.geom_priority[contacts.geom] >= base.geom_priority[contacts.floor]
        is_dictated = ~np.isin(contacts.floor, contacts.floor[has_say])
        before = _acting(base)
        for rows in (self._is_mixed, self._is_mixed & ~is_dictated):
            self.restore(model)
            self._set(model, same, rows)
            if np.allclose(_acting(model), before, rtol=1e-9, atol=1e-12):
                return rows
        return np.zeros_like(self._is_mixed)

    def _set(self, model: mujoco.MjModel, wanted: Contacts, carried: Array) -> None:
        if not self._is_mixed.all():
            set_pairs(model, wanted.rows(~self._is_mixed))
        if (others := self._is_mixed & ~carried).any():
            self._scale(model, self.contacts.rows(others), wanted.rows(others))
        if carried.any():
            _carry(model, wanted.rows(carried))

    def _scale(self, model: mujoco.MjModel, before: Contacts, after: Contacts) -> None:
        """Changes each geom by the mean change of the contacts whose values it decides."""
        base, ends = self._base, np.column_stack([before.floor, before.geom])
        has_say = base.geom_priority[ends] >= base.geom_priority[ends[:, ::-1]]
        geoms, places = np.unique(ends[has_say], return_inverse=True)
        rows = np.nonzero(has_say)[0]
        # A contact without friction counts only for a geom that has no other.
        weights = np.where(before.dim > 1, 1.0, 1e-12)[rows]
        changes = np.column_stack(
            [
                np.log(after.friction[:, 0] / before.friction[:, 0]),
                np.log(_ratio(-after.solref, softness.spring_and_damper(base, before.solref))),
                _log_odds(after.solimp) - _log_odds(before.solimp),
                np.log(after.solimp[:, 4] / before.solimp[:, 4]),
            ]
        )
        sums = np.column_stack([np.bincount(places, weights * each) for each in changes[rows].T])
        mean = sums / np.bincount(places, weights)[:, None]
        sliding, spring, damper, *_, power = np.exp(mean).T
        model.geom_friction[geoms, 0] = base.geom_friction[geoms, 0] * sliding
        solref, solimp = base.geom_solref[geoms], base.geom_solimp[geoms]
        model.geom_solref[geoms] = solref * np.where(
            solref[:, :1] > 0,
            np.column_stack([1 / damper, damper / np.sqrt(spring)]),
            np.column_stack([spring, damper]),
        )
        moved = 1 / (1 + np.exp(-_log_odds(solimp) - mean[:, 3:6]))
        solimp[:, _ODDS] += moved - softness.bounded(solimp[:, _ODDS])
        solimp[:, 4] *= power
        model.geom_solimp[geoms] = solimp


def _carry(model: mujoco.MjModel, contacts: Contacts) -> None:
    """Sets the robot's geoms to their contacts' values, and keeps floors from overriding."""
    # At equal priority MuJoCo takes the larger `condim` and friction, the lower direct `solref`,
    # and the mean `solimp`.
    floors, geoms, mean = contacts.floor, contacts.geom, contacts.solimp.mean(axis=0)
    model.opt.fricmix = mujoco.mjtFricMix.mjFRICMIX_MAX
    model.opt.solmix = mujoco.mjtSolMix.mjSOLMIX_AVERAGE
    model.geom_priority[floors] = model.geom_priority[geoms] = 0
    model.geom_condim[floors] = lowest = contacts.dim.min()
    capped = np.minimum(model.geom_condim[geoms], lowest)
    model.geom_condim[geoms] = np.where(contacts.dim > lowest, contacts.dim, capped)
    friction, solref = contacts.friction[:, [0, 2, 3]], contacts.solref
    model.geom_friction[floors], model.geom_friction[geoms] = friction.min(axis=0), friction
    model.geom_solref[floors], model.geom_solref[geoms] = solref.max(axis=0), solref
    model.geom_solimp[floors], model.geom_solimp[geoms] = mean, 2 * contacts.solimp - mean


def _acting(model: mujoco.MjModel) -> Array:
    """Returns the effective parameters of each contact that can form, one row for each."""
    contacts = all_contacts(model)
    friction = contacts.friction * (np.arange(1, 6) < contacts.dim[:, None])
    solref = softness.spring_and_damper(model, contacts.solref)
    return np.column_stack([contacts.dim, friction, solref, contacts.solimp, contacts.adhesion])


def _ratio(new: Array, old: Array) -> Array:
    return np.asarray(np.divide(new, old, out=np.ones_like(new), where=old != 0))


def _log_odds(solimp: Array) -> Array:
    share = softness.bounded(solimp[:, _ODDS])
    return np.asarray(np.log(share / (1 - share)))
