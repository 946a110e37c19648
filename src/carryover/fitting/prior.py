"""A prior for the next robot of a family, from the fits of earlier ones (empirical Bayes).

This is BUC-MatrixRL's biased regression: the fit is drawn toward the family's mean, and moves
freely only in the directions in which the earlier robots differ.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from carryover.arrays import Array

_PASSES = 200


class Information(NamedTuple):
    """A quadratic approximation of a fit's cost (its misfit) near `vector`."""

    vector: Array
    gram: Array
    gradient: Array
    scatter: Array
    """The covariance of the gradient, from its terms' own spread."""


class Earlier(NamedTuple):
    """The fit of an earlier robot. All that form one prior use the same `Physics`."""

    vector: Array
    information: Information | None
    delay: float


class Prior(NamedTuple):
    mean: Array
    directions: Array
    """The covariance is this matrix times its transpose."""
    delay: float


def learned_prior(fits: Sequence[Earlier]) -> Prior:
    """Returns a Gaussian prior learned from earlier `fits`, by expectation-maximisation (EM).

    Two fits can explain the same difference with different parameters. EM weighs each fit by the
    information in its log, and so keeps only the directions that some log requires.
    """
    vectors, count = np.array([fit.vector for fit in fits]), len(fits)
    mean = vectors.mean(axis=0)
    directions = (vectors - mean).T / np.sqrt(count)
    informed = [fit.information for fit in fits if fit.information]
    for _ in range(_PASSES if len(informed) == count > 1 else 0):
        mean, directions = _em_step(mean, directions, informed)
    axes, sizes, _ = np.linalg.svd(directions, full_matrices=False)
    kept = sizes > 1e-3 * sizes.max()
    # Few robots understate the spread, and their mean is uncertain too.
    widening = np.sqrt((count + 1) / max(count - 1, 1))
    delay = float(np.quantile([fit.delay for fit in fits], 0.5, method="lower"))
    return Prior(mean, (axes * sizes)[:, kept] * widening, delay)


def _em_step(mean: Array, directions: Array, fits: Sequence[Information]) -> tuple[Array, Array]:
    """Returns the mean and directions after one EM step. A robot is mean + directions @ z."""
    size, places = directions.shape[1], []
    spread = np.zeros((size, size))
    for vector, gram, gradient, _ in fits:
        covariance = np.linalg.inv(directions.T @ gram @ directions + np.eye(size))
        places.append(covariance @ directions.T @ (gram @ (vector - mean) - gradient))
        spread += covariance
    centre = np.mean(places, axis=0)
    apart = places - centre
    root = np.linalg.cholesky((apart.T @ apart + spread) / len(fits))
    return mean + directions @ centre, directions @ root
