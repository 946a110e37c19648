"""What the data tell of each parameter: intervals, and the parameters that trade off."""

from typing import NamedTuple

import numpy as np

from carryover.arrays import Array
from carryover.fitting.candidates import FORCES
from carryover.fitting.freedom import ROLLOUTS_ONLY, Freedom
from carryover.fitting.prior import Information
from carryover.shifts.physics import Physics

IDENTIFIED = 0.15
"""The largest deviation of a parameter that counts as identified, as a share of its prior's."""
_UNCHANGED = 0.05
"""The prior deviation, in training, of a parameter in which the fit found no change."""


class Intervals(NamedTuple):
    """Each parameter's interval. `relative_to` lists those whose mean was held at the source's."""

    low: Array
    high: Array
    is_identified: Array
    confounded: list[Array]
    relative_to: Array


def spread(physics: Physics, information: Information, vector: Array) -> Array:
    """Returns a matrix that maps standard normal draws to plausible errors in `vector`."""
    prior = np.where(vector != 0, 0.2, _UNCHANGED)
    variances, axes = np.linalg.eigh(information.gram + np.diag(prior**-2))
    # What the model lacks stays absent. The least friction loss would slow every step.
    is_present = (physics.values(vector) != 0) & ~np.isin(physics.quantities, ROLLOUTS_ONLY)
    return np.asarray(is_present[:, None] * axes / np.sqrt(np.maximum(variances, 1)))


def intervals(freedom: Freedom, information: Information, vector: Array) -> Intervals:
    """Returns 95% intervals from the sandwich estimate, widened to include `vector`."""
    physics, changes = freedom.physics, vector - freedom.start
    reference = _reference(freedom, information.gram, vector)
    mean = reference / max(reference.sum(), 1)
    prior = np.eye(physics.size)
    inverse = np.linalg.inv(information.gram + prior + 1e8 * np.outer(mean, mean))
    centre = information.vector - inverse @ (information.gradient + information.vector)
    covariance = inverse @ (information.scatter + prior) @ inverse
    deviation = np.sqrt(np.maximum(covariance.diagonal(), inverse.diagonal()))
    low = freedom.allowed(np.minimum(centre - 1.96 * deviation, changes))
    high = freedom.allowed(np.maximum(centre + 1.96 * deviation, changes))
    is_identified = (deviation < IDENTIFIED) & ~(reference & (reference.sum() == 1))
    is_seen = information.gram.diagonal() > IDENTIFIED**-2
    groups = _confounded(inverse, is_seen & (deviation >= IDENTIFIED))
    return Intervals(low, high, is_identified[freedom.leaders], groups, np.flatnonzero(reference))


def _reference(freedom: Freedom, gram: Array, vector: Array) -> Array:
    """Returns a mask of parameters to take as known, if masses and forces have no fixed scale."""
    physics = freedom.physics
    scaling = (
        (np.isin(physics.quantities, FORCES) & freedom.free)
        * physics.values(vector)
        / physics.units
    )
    if scaling @ gram @ scaling < 1 + 1e-4 * scaling**2 @ gram.diagonal():
        for quantity in FORCES:
            chosen = (physics.quantities == quantity) & (vector == 0) & (physics.source != 0)
            if (chosen := chosen & (gram.diagonal() > 1)).any():
                return np.asarray(chosen)
    return np.zeros(physics.size, dtype=bool)


def _confounded(covariance: Array, loose: Array) -> list[Array]:
    """Returns groups of `loose` parameters whose effects can cancel one another."""
    deviation = np.sqrt(covariance.diagonal())
    linked = (abs(covariance) > 0.6 * np.outer(deviation, deviation)) & np.outer(loose, loose)
    for _ in range(len(loose).bit_length()):
        linked = linked @ linked
    groups = {tuple(np.flatnonzero(row)) for row in linked if row.sum() > 1}
    return [np.array(group) for group in sorted(groups)]
