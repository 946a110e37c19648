"""Symmetric matrices such as V, stacked on leading axes.

One has the shape (d, d), or (d, 1) if it is diagonal, as all are under one-hot features.
"""

import numpy as np
from numpy.typing import NDArray

from carryover.arrays import Array

Indices = NDArray[np.intp]


def is_diagonal(matrix: Array) -> bool:
    return bool(matrix.shape[-1] == 1)


def times(matrix: Array, other: Array) -> Array:
    return matrix * other if is_diagonal(matrix) else matrix @ other


def inverse(matrix: Array) -> Array:
    return 1 / matrix if is_diagonal(matrix) else np.asarray(np.linalg.inv(matrix))


def eigenvalues(matrix: Array) -> Array:
    return matrix[..., 0] if is_diagonal(matrix) else np.asarray(np.linalg.eigvalsh(matrix))


def largest_singular_value(matrix: Array) -> Array:
    """Returns σ_max. It also works for a product of two of this module's matrices."""
    if is_diagonal(matrix):
        return np.asarray(np.abs(matrix).max(axis=(-2, -1)))
    return np.asarray(np.linalg.matrix_norm(matrix, ord=2))


def inner(first: Array, second: Array) -> Array:
    """The Frobenius inner product of the last two axes."""
    return np.asarray(np.einsum("...ij,...ij->...", first, second))
