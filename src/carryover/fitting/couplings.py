"""Two joints that one motor turns together, as in the wrist of many industrial arms.

That motor's inertia and friction act on the sum or the difference of the two angles. A URDF cannot
say so, and no values of the joints' own can mimic it. A fixed tendon models it.
"""

import copy
from collections.abc import Iterator
from dataclasses import replace

import mujoco
import numpy as np
from scipy.optimize import nnls

from carryover.arrays import Array
from carryover.fitting.freedom import Freedom
from carryover.fitting.inverse_dynamics import LEAST_SPANS, Balance, balances
from carryover.fitting.predictor import EditableSimulator
from carryover.fitting.rollouts import Rollouts, folds, horizon_of
from carryover.fitting.subject import Subject
from carryover.shifts import parts
from carryover.shifts.physics import Physics
from carryover.shifts.speed import lift_exceeded
from carryover.simulation.models import quiet

_LEFT = 0.6
"""A coupling's friction must bring both joints' unexplained force down to this share."""
_LEAST_SHARE = 0.1
"""It must also explain this much of the force that the links do not."""


def with_couplings(subject: Subject) -> Subject:
    """Returns `subject` with a tendon for each joint coupling that only its log shows.

    The tendons do nothing until a fit gives them armature or friction.
    """
    model, spec = copy.copy(subject.model), subject.spec.copy()
    log = subject.recordings.log(model, subject.step)
    lift_exceeded(model, log.states[:, model.nq :])
    physics = Physics(model)
    rollouts = Rollouts(EditableSimulator(Freedom.of(physics), model, subject.step), log)
    horizon = horizon_of(log, subject.step)
    with quiet():
        every = list(balances(rollouts, ~folds(log, horizon)[0], horizon))
    names = list(parts.joints(model))
    for drive in _candidates(model):
        if any(_is_shown(balance, drive) for balance in every):
            first, second = (names[joint] for joint in model.dof_jntid[drive != 0])
            name = f"{first}{'+' if drive.sum() else '-'}{second}"
            # Each value is given, or the model's defaults for tendons would apply.
            idle = {"stiffness": [0] * 3, "damping": [0] * 3, "frictionloss": 0, "armature": 0}
            tendon = spec.add_tendon(name=name, limited=False, **idle)
            for dof in np.flatnonzero(drive):
                joint = spec.joints[model.dof_jntid[dof]]
                joint.name = names[model.dof_jntid[dof]]
                tendon.wrap_joint(joint.name, drive[dof])
    if len(spec.tendons) == model.ntendon:
        return subject
    return replace(subject, spec=spec, model=spec.compile())


def _candidates(model: mujoco.MjModel) -> Iterator[Array]:
    """Yields possible couplings: the sum and the difference of each hinge and its parent hinge.

    Each has a coefficient for every dof. Pairs that already have a tendon are skipped.
    """
    is_hinge = model.jnt_type[model.dof_jntid] == mujoco.mjtJoint.mjJNT_HINGE
    coupled = {tuple(np.flatnonzero(drive).tolist()) for drive in parts.couplings(model).values()}
    unit = np.eye(model.nv)
    for dof, parent in enumerate(model.dof_parentid):
        if parent >= 0 and is_hinge[[parent, dof]].all() and (parent, dof) not in coupled:
            yield from (unit[parent] + unit[dof], unit[dof] - unit[parent])


def _is_shown(balance: Balance, drive: Array) -> bool:
    """Whether friction on `drive` explains forces that the two joints' own friction cannot."""
    pair = np.flatnonzero(drive)
    usable = np.isfinite(balance.forces[:, pair]).all(axis=1)
    forces = balance.forces[usable][:, pair]
    if usable.sum() < 4 * LEAST_SPANS or not (sizes := np.linalg.norm(forces, axis=0)).all():
        return False
    drives = *np.eye(len(drive))[pair], drive
    columns = np.concatenate([balance.columns(each)[usable][:, pair] for each in drives], axis=-1)
    columns, forces = columns / sizes[:, None], forces / sizes

    def misses(used: Array) -> Array:
        values = nnls(used.reshape(forces.size, -1), forces.ravel())[0]
        return np.asarray(np.linalg.norm(forces - used @ values, axis=0))

    before, after = misses(columns[..., :-2]), misses(columns)
    return bool((after < _LEFT * before).all() and (before - after).max() > _LEAST_SHARE)
