"""The biased ridge estimate of a core, and the confidence set around it."""

import numpy as np

from carryover.arrays import Array
from carryover.matrixrl import gram
from carryover.matrixrl.features import Experience
from carryover.matrixrl.mdp import World

Number = float | Array


def ridge_estimate(seen: Experience, inverse_gram: Array, bias: Array) -> Array:
    """M = W + V⁻¹ Σ φ(ψᵀK⁻¹ − φᵀW)"""
    return bias + gram.times(inverse_gram, seen.moments - gram.times(seen.gram, bias))


def log_growth(world: World, steps: int, regularisation: Number) -> Array:
    """log D, where D = 1 + nH·C_φ/(λd)."""
    constants = world.features.regularity
    return np.asarray(np.log1p(steps * constants.c_phi / constants.d / regularisation))


def radius(world: World, steps: int, regularisation: Number, distance: Number) -> Array:
    """Eq. 1 at δ = 1/(NH), where `distance` stands for ‖W − M*‖."""
    constants = world.features.regularity
    entropy = 2 * np.log(world.steps) + constants.d * log_growth(world, steps, regularisation)
    noise = constants.c_psi_prime * np.sqrt(constants.d_next * entropy)
    return np.asarray(noise + np.sqrt(regularisation) * distance)


def weighted_error(regularised_gram: Array, error: Array) -> Array:
    """‖V^½ (M − M*)‖, which the radius bounds."""
    return np.sqrt(np.maximum(gram.inner(error, gram.times(regularised_gram, error)), 0))
