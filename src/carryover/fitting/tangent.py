"""Sums and differences of states, whose rotations are quaternions."""

import mujoco
import numpy as np

from carryover.arrays import Array


def moved(model: mujoco.MjModel, states: Array, changes: Array) -> Array:
    """Returns `states` plus `changes`, which are (rows, 2 * nv): positions, then velocities."""
    if model.nq == model.nv:
        return np.asarray(states + changes)
    positions = states[:, : model.nq].copy()
    for position, change in zip(positions, changes[:, : model.nv].copy(), strict=True):
        mujoco.mj_integratePos(model, position, change, 1.0)
    return np.hstack([positions, states[:, model.nq :] + changes[:, model.nv :]])


def difference(model: mujoco.MjModel, states: Array, origins: Array) -> Array:
    """The changes that move `origins` to `states`."""
    if model.nq == model.nv:
        return np.asarray(states - origins)
    turns = np.empty((len(states), model.nv))
    for turn, state, origin in zip(turns, states, origins, strict=True):
        mujoco.mj_differentiatePos(model, turn, 1.0, origin[: model.nq], state[: model.nq])
    return np.hstack([turns, (states - origins)[:, model.nq :]])


def per_entry(model: mujoco.MjModel, deviations: Array) -> Array:
    """Converts deviations of changes, of length 2 * nv, to those of a state, of length nq + nv."""
    rest = np.concatenate([model.qpos0, np.zeros(model.nv)])[None]
    return np.asarray(abs(moved(model, rest, deviations[None]) - rest)[0])
