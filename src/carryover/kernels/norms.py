"""Batch norm and layer norm, forward and backward. Values are shaped as in layers.py."""

import numpy as np

from carryover.kernels.compiler import Matrix, Single, Stack, Vector, helper, kernel
from carryover.kernels.functions import ONE, ZERO, F
from carryover.kernels.layers import empty_stack
from carryover.kernels.simd import dot

NORM_EPSILON = F(1e-3)
RUNNING_RATE = F(0.01)


@kernel
def batch_moments(inputs: Stack, moments: Stack, running: Stack) -> None:
    """Set `moments` to each column's mean and variance, and move the `running` ones toward them.

    Both are (2, copies, width).
    """
    _, rows, width = inputs.shape
    for copy in range(moments.shape[1]):
        x, sums, squares = inputs[copy % len(inputs)], np.zeros(width, F), np.zeros(width, F)
        for i in range(rows):
            for j in range(width):
                sums[j] += x[i, j]
                squares[j] += x[i, j] * x[i, j]
        for j in range(width):
            mean = moments[0, copy, j] = sums[j] / F(rows)
            moments[1, copy, j] = max(squares[j] / F(rows) - mean * mean, ZERO)
            for n in range(2):
                running[n, copy, j] += RUNNING_RATE * (moments[n, copy, j] - running[n, copy, j])


@helper
def _precisions(variance: Vector) -> Vector:
    precisions = np.empty(len(variance), F)
    for j in range(len(variance)):
        precisions[j] = ONE / np.sqrt(variance[j] + NORM_EPSILON)
    return precisions


@kernel
def batch_norm(inputs: Stack, moments: Stack, gain: Matrix, offset: Matrix) -> Stack:
    """Returns batch-normalised values. `gain` and `offset` are (copies, width)."""
    copies, width = gain.shape
    outputs = empty_stack(copies, inputs.shape[1], width)
    for copy in range(copies):
        x, y, mean, shift = (
            inputs[copy % len(inputs)],
            outputs[copy],
            moments[0, copy],
            offset[copy],
        )
        scale = _precisions(moments[1, copy])
        for j in range(width):
            scale[j] *= gain[copy, j]
        for i in range(len(x)):
            for j in range(width):
                y[i, j] = (x[i, j] - mean[j]) * scale[j] + shift[j]
    return outputs


@kernel
def batch_norm_backward(
    inputs: Stack,
    moments: Stack,
    gain: Matrix,
    gradient: Stack,
    at_gain: Matrix,
    at_offset: Matrix,
    training: bool,
) -> None:
    """Backpropagates `gradient` through batch normalisation, in place.

    In training the moments depend on every row, and `at_gain` and `at_offset` are set too.
    """
    copies, rows, width = gradient.shape
    for copy in range(copies):
        x, slope, mean = inputs[copy % len(inputs)], gradient[copy], moments[0, copy]
        scale, along, level = _precisions(moments[1, copy]), np.zeros(width, F), np.zeros(width, F)
        if training:
            for i in range(rows):
                for j in range(width):
                    along[j] += slope[i, j] * (x[i, j] - mean[j])
                    level[j] += slope[i, j]
            for j in range(width):
                at_gain[copy, j], at_offset[copy, j] = along[j] * scale[j], level[j]
        for j in range(width):
            along[j], level[j] = along[j] * scale[j] * scale[j] / F(rows), level[j] / F(rows)
            scale[j] *= gain[copy, j]
        for i in range(rows):
            for j in range(width):
                slope[i, j] = (slope[i, j] - level[j] - along[j] * (x[i, j] - mean[j])) * scale[j]


@helper
def _standardise(row: Vector, ones: Vector, scores: Vector) -> Single:
    """Set the row's standard scores. Returns one over its standard deviation."""
    mean = dot(row, ones) / F(len(row))
    for j in range(len(row)):
        scores[j] = row[j] - mean
    precision = ONE / np.sqrt(dot(scores, scores) / F(len(row)) + NORM_EPSILON)
    for j in range(len(row)):
        scores[j] *= precision
    return precision


@kernel
def layer_norm(inputs: Stack) -> Stack:
    """Returns layer-normalised values, with no learned gain or offset."""
    copies, rows, width = inputs.shape
    outputs, ones = empty_stack(copies, rows, width), np.ones(width, F)
    for copy in range(copies):
        for i in range(rows):
            _standardise(inputs[copy, i], ones, outputs[copy, i])
    return outputs


@kernel
def layer_norm_backward(inputs: Stack, gradient: Stack) -> None:
    """Backpropagates `gradient` through layer normalisation, in place."""
    copies, rows, width = inputs.shape
    scores, ones = np.empty(width, F), np.ones(width, F)
    for copy in range(copies):
        for i in range(rows):
            slope, precision = gradient[copy, i], _standardise(inputs[copy, i], ones, scores)
            level, along = dot(slope, ones) / F(width), dot(slope, scores) / F(width)
            for j in range(width):
                slope[j] = (slope[j] - level - along * scores[j]) * precision
