"""The paper's three regret theorems and its two bounds on the error of a learned bias."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import log, log1p, sqrt
from typing import NamedTuple

import numpy as np

from carryover.arrays import Array
from carryover.matrixrl import gram
from carryover.matrixrl.agent import log_growth, radius
from carryover.matrixrl.estimators import Finished
from carryover.matrixrl.mdp import World, optimal_values

C = 2.0
"""The theorems' unnamed constant, taken from the single-task theorem."""


def c_phi_lambda(world: World, regularisation: float) -> float:
    """c / ln(1 + c), the least factor with x ≤ factor · ln(1 + x) for x up to c = H·C_φ/λ."""
    c = world.horizon * world.features.regularity.c_phi / regularisation
    return c / log1p(c)


def task_regret_bound(world: World, regularisation: float, distance: float) -> float:
    """Returns the regret bound of the single-task theorem, where `distance` is ‖W − M*‖."""
    k, t = world.features.regularity, world.steps
    log_d = float(log_growth(world, t, regularisation))
    width = k.c_psi_prime * sqrt(k.d_next * k.d * (log(t) + log_d))
    width += sqrt(regularisation) * distance
    potential = c_phi_lambda(world, regularisation) * t * k.d * log_d
    return width * 2 * k.c_psi * world.horizon * sqrt(potential)


def transfer_regret_bound(world: World, regularisation: float, variance: float) -> float:
    """Returns the regret bound of the theorem for a fixed bias. `variance` is Var_W."""
    return C / 2 * task_regret_bound(world, regularisation, sqrt(variance))


def learned_regret_bound(
    world: World, regularisation: float, variance: float, bias_error: float
) -> float:
    """Returns the regret bound of the theorem for an estimated bias.

    `variance` is the cores' variance around their mean, and `bias_error` is √ε.
    """
    k, t = world.features.regularity, world.steps
    growth = log(t + t**3 * k.c_phi * (variance + bias_error**2) / k.d)
    root = sqrt(c_phi_lambda(world, regularisation) * k.d_next * t * growth)
    return C * k.c_psi * world.horizon * k.d * k.c_psi_prime * root


def largest_regret(world: World, cores: Array) -> Array:
    """For each core, the regret of playing its worst policy in every episode."""
    worst = world.horizon - optimal_values(replace(world, rewards=1 - world.rewards), cores)
    return np.asarray(world.episodes * (optimal_values(world, cores) - worst).clip(0))


def episodes_to_bind(world: World, bound: Callable[[World], float], ceiling: float) -> float:
    """The first power of two of episodes at which `bound` lies below the largest regret.

    `ceiling` is that regret over the world's own episodes. NaN if 2⁶³ are too few.
    """
    counts = (2**power for power in range(64))
    per_episode = ceiling / world.episodes
    binding = (n for n in counts if bound(replace(world, episodes=n)) < n * per_episode)
    return float(next(binding, np.nan))


class Alignment(NamedTuple):
    nu_min: float
    """The least eigenvalue of the pooled Σ φφᵀ."""
    sigma_max: Array
    """σ_max(V_g Ṽ⁻¹) of each task: 1/G if all visit alike, and 1 if it alone visits a feature."""


def alignment(world: World, history: Sequence[Finished], regularisation: float) -> Alignment:
    grams = np.array([task.seen.gram for task in history])
    pooled = grams.sum(0)
    inverse = gram.inverse(pooled + regularisation * world.features.identity)
    least = max(float(gram.eigenvalues(pooled).min()), 0.0)
    return Alignment(least, gram.largest_singular_value(gram.times(grams, inverse)))


def sampling_error(cores: Array, mean: Array) -> float:
    """H_𝒯: how far the drawn cores' mean lies from the family's."""
    return float(np.linalg.norm(cores.mean(0) - mean))


def low_bias_error_bound(
    world: World, history: Sequence[Finished], cores: Array, mean: Array
) -> float:
    """Returns the bound on `low-bias`'s error: √ε ≤ H_𝒯 + max β⁰ / √λ_min(V^λ)."""
    penalties = np.array([task.regularisation for task in history])
    radii = radius(world, world.steps, penalties, np.sqrt(gram.inner(cores, cores)))
    least = np.array([gram.eigenvalues(task.seen.gram).min() for task in history]).clip(0)
    return sampling_error(cores, mean) + float((radii / np.sqrt(least + penalties)).max())


def high_bias_error_bound(
    world: World, history: Sequence[Finished], cores: Array, mean: Array, regularisation: float
) -> float:
    """Returns the bound on `high-bias`'s error: H_𝒯 + 2(G + 1) max H̃ + the regression's error."""
    k, t, tasks = world.features.regularity, world.steps, len(history)
    nu_min, sigma_max = alignment(world, history, regularisation)
    offsets = cores - cores.mean(0)
    misalignment = (
        2 * (tasks + 1) * float((np.sqrt(gram.inner(offsets, offsets)) * sigma_max).max())
    )
    floor = regularisation + nu_min
    growth = log(t + tasks * t**2 * k.c_phi / (regularisation * k.d))
    regression = k.core_norm**2 / floor + k.c_psi_prime * sqrt(2 * growth / floor)
    return sampling_error(cores, mean) + misalignment + regression
