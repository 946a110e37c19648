"""What runs along with training: Adam, target networks, the normaliser, and sums over episodes."""

import numpy as np

from carryover.arrays import Array
from carryover.kernels.compiler import (
    BoolMatrix,
    DoubleMatrix,
    Doubles,
    Matrix,
    Single,
    Vector,
    kernel,
)
from carryover.kernels.functions import ONE, F, clip
from carryover.kernels.simd import dot

SQUARES_MOMENTUM = 0.999
GRADIENT_FLOOR = F(1e-15)
"""Added to gradients. Adam's moments of a dead unit would else become denormal, which is slow."""


@kernel
def squared_norm(vector: Vector) -> float:
    return float(dot(vector, vector))


@kernel
def adam_step(
    values: Vector,
    gradient: Vector,
    moments: Matrix,
    scale: Single,
    momentum: Single,
    size: Single,
    epsilon: Single,
) -> None:
    """Takes an Adam step on `scale * gradient`. Pass `size` and `epsilon` bias-corrected."""
    first, second = moments[0], moments[1]
    for i in range(len(values)):
        slope = scale * gradient[i] + GRADIENT_FLOOR
        first[i] += (ONE - momentum) * (slope - first[i])
        second[i] += F(1 - SQUARES_MOMENTUM) * (slope * slope - second[i])
        values[i] -= size * first[i] / (np.sqrt(second[i]) + epsilon)


@kernel
def move_toward(values: Vector, goal: Vector, rate: Single) -> None:
    for i in range(len(values)):
        values[i] = (ONE - rate) * values[i] + rate * goal[i]


@kernel
def standard_scores(rows: DoubleMatrix, mean: Doubles, std: Doubles, limit: Single) -> Matrix:
    """(rows - mean) / std in float32, clipped to ±`limit`."""
    scores = np.empty(rows.shape, F)
    for i in range(len(rows)):
        for j in range(rows.shape[1]):
            scores[i, j] = clip(F((rows[i, j] - mean[j]) / std[j]), -limit, limit)
    return scores


@kernel
def episode_sums(terms: DoubleMatrix, ended: BoolMatrix, before: Doubles, decay: float) -> Array:
    """Returns each episode's running sum of `terms`, as (time, robots).

    Each step first multiplies the sum by `decay`. `before` holds the sums before the first step.
    """
    if terms.shape != ended.shape or len(before) != terms.shape[1]:
        raise ValueError("rewards and other terms must have the shape (time, robots)")
    sums = np.empty(terms.shape)
    for robot in range(len(before)):
        running = before[robot]
        for time in range(len(terms)):
            sums[time, robot] = decay * running + terms[time, robot]
            running = 0.0 if ended[time, robot] else sums[time, robot]
    return sums
