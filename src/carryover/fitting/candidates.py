"""The changes that a fit chooses among, and the least squares that keeps only the needed ones."""

from collections.abc import Iterator

import numpy as np

from carryover.arrays import Array
from carryover.fitting.freedom import Freedom
from carryover.shifts.physics import JOINT_FIELDS, TENDON_FIELDS, Physics

FORCES = ("gear", "mass", *JOINT_FIELDS, *TENDON_FIELDS)
"""Scaling all of these alike changes no motion, except in a fluid or at a force's limit."""
_SAME = 0.05
_SHARE_OF_ROD = 0.85
"""Roughly the part of a limb's mass and radius of gyration that follows its length."""
EVIDENCE = 25.0
"""The fall in chi-square that a change must bring: five standard deviations."""


def causes(freedom: Freedom) -> Array:
    """Returns the candidate changes ("causes") as a matrix of (parameters, causes).

    Single parameters come first, with a column of zeros if they are not free. Then come changes to
    several parameters at once, and last the directions of any prior.
    """
    physics, free = freedom.physics, freedom.free
    shared = [column * free for column in _shared(physics)]
    shared += [c for body in physics.limbs if not (c := _longer(physics, body))[~free].any()]
    several = (column for column in shared if np.count_nonzero(column) > 1)
    return np.column_stack([np.diag(free * 1.0), *several, freedom.directions])


def in_prior(freedom: Freedom, count: int) -> Array:
    """Returns a mask of the `count` causes: True for the prior's, which need no evidence."""
    places = np.arange(count)
    return np.asarray((places >= count - freedom.directions.shape[1]) & (places < count - 1))


def rescaled(physics: Physics, columns: Array, amounts: Array, gear_cost: int) -> Array:
    """Returns `amounts` with all masses and forces rescaled, if that needs fewer changes.

    Weaker motors, for one, look like more of every mass, spring and damper. A change of gear
    counts as `gear_cost` changes.
    """
    values = physics.values(columns @ amounts)
    is_force = np.isin(physics.quantities, FORCES)
    ratios = values / np.where(physics.source, physics.source, np.inf)
    groups = [ratios[(physics.quantities == name) & (physics.source != 0)] for name in FORCES]
    groups += [groups[FORCES.index("gear")]] * (gear_cost - 1)
    groups = [group for group in groups if len(group)]

    def changes(factor: float) -> int:
        alone = (np.sum(abs(group * factor - 1) > _SAME) for group in groups)
        shared = (1 + np.sum(abs(g - np.median(g)) * factor > _SAME) for g in groups)
        return int(sum(map(min, alone, shared)))

    factor = min([1.0, *1 / ratios[is_force & (ratios > _SAME)]], key=changes)
    if factor == 1:
        return amounts
    wanted = (np.where(is_force, factor, 1) * values - physics.source) / physics.units
    found = amounts.copy()
    for name in FORCES:
        entries = physics.quantities == name
        alone = np.flatnonzero(columns[entries].any(axis=0) & ~columns[~entries].any(axis=0))
        found[alone] = 0
        left = (wanted - columns @ found)[entries]
        for shared in alone[alone >= physics.size]:
            has = columns[entries, shared] != 0
            found[shared] = np.median(left[has] / columns[entries, shared][has])
        found[np.flatnonzero(entries)] = (wanted - columns @ found)[entries]
    return np.where(abs(found) > 1e-9, found, 0.0)


def _shared(physics: Physics) -> Iterator[Array]:
    quantities, relative = physics.quantities, physics.source / physics.units
    for quantity in (*FORCES, "kp", "kd"):
        chosen = quantities == quantity
        yield chosen * (relative if relative[chosen].any() else 1.0)
    for quantity in ("friction", "torque_limit"):
        yield (quantities == quantity) * 1.0


def _longer(physics: Physics, body: int) -> Array:
    """Returns the direction of change that lengthens a limb at constant density.

    The bodies that are attached to the limb move with it.
    """
    model, change = physics.base, np.zeros(physics.size)
    centres, positions = np.zeros((2, model.nbody, 3))
    centres[body] = physics.along(body, model.body_ipos[body])
    children = model.body_parentid == body
    positions[children] = physics.along(body, model.body_pos[children])
    for quantity, moves in (("centre_of_mass", centres), ("position", positions)):
        chosen = physics.quantities == quantity
        change[chosen] = moves.flat[physics.places[chosen]]
    shares = {"length": 1.0, "mass": _SHARE_OF_ROD, "gyration_radius": _SHARE_OF_ROD}
    for quantity, share in shares.items():
        chosen = (physics.quantities == quantity) & (physics.places == body)
        change[chosen] = share * physics.source[chosen]
    return np.where(abs(change) > 1e-9, change / physics.units / 3, 0.0)


def sparse_step(
    gram: Array, gradient: Array, start: Array, damping: float, is_one_sided: Array, evidence: Array
) -> Array:
    """Returns the amounts after a damped Gauss-Newton step from `start`, under a normal prior.

    Each nonzero amount costs its `evidence`. They are added and dropped one at a time.
    """
    damped = gram + damping * np.diag(gram.diagonal())
    equations = damped + np.eye(len(start)), damped @ start - gradient
    best, lowest = _stepwise(*equations, start != 0, is_one_sided, evidence)
    fresh, cost = _stepwise(*equations, np.zeros(len(start), bool), is_one_sided, evidence)
    return fresh if cost < lowest else best


def _stepwise(
    gram: Array, pull: Array, chosen: Array, is_one_sided: Array, evidence: Array
) -> tuple[Array, float]:
    chosen = chosen.copy()
    for _ in range(4 * len(pull)):
        inverse = np.linalg.inv(gram[np.ix_(chosen, chosen)])
        found, across = np.zeros(len(pull)), gram[:, chosen]
        found[chosen] = inverse @ pull[chosen]
        losses = found[chosen] ** 2 / inverse.diagonal()
        losses[(is_one_sided & (found < 0))[chosen]] = 0
        left = pull - gram @ found
        gains = left**2 / (gram.diagonal() - (across @ inverse * across).sum(axis=1)).clip(1e-9)
        gains[chosen | (is_one_sided & (left < 0))] = 0
        losses, gains = losses - evidence[chosen], gains - evidence
        if losses.min(initial=np.inf) < 0:
            chosen[np.flatnonzero(chosen)[losses.argmin()]] = False
        elif gains.max(initial=0) > 0:
            chosen[gains.argmax()] = True
        else:
            break
    return found, float(evidence @ (found != 0) - pull @ found)
