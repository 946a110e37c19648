"""A perceptron's layers, forward and backward.

Values are (copies, batch, width), where twin critics are two copies. Copies may share their inputs,
which are then (1, batch, width).
"""

import numpy as np

from carryover.kernels.compiler import (
    Indices,
    Matrix,
    ReadOnlyMatrix,
    Stack,
    Vector,
    helper,
    kernel,
)
from carryover.kernels.functions import ONE, ZERO, F, tanh
from carryover.kernels.simd import HAS_AVX512, LANES, product_tile, transpose_tile

# A wide tile's sums take three quarters of the registers.
_WIDE_ROWS, _WIDE_VECTORS, _NARROW_ROWS = 6, 4 if HAS_AVX512 else 2, 8
_wide_tile, _narrow_tile = product_tile(_WIDE_ROWS, _WIDE_VECTORS), product_tile(_NARROW_ROWS, 1)


@helper
def _product(a: Matrix, b: Matrix, start: Vector, c: Matrix) -> None:
    """c = start + a @ b"""
    rows, columns = c.shape
    wide = columns - columns % (_WIDE_VECTORS * LANES)
    for j in range(0, wide, _WIDE_VECTORS * LANES):
        for i in range(0, rows, _WIDE_ROWS):
            _wide_tile(a, b, start, c, i, j)
    for j in range(wide, columns, LANES):
        for i in range(0, rows, _NARROW_ROWS):
            _narrow_tile(a, b, start, c, i, j)


@helper
def empty_stack(copies: int, rows: int, columns: int) -> Stack:
    """Returns an empty array that starts on a cache line, where vectors are stored fastest."""
    size = copies * rows * columns
    room = np.empty(size + 16, F)
    first = -np.int64(room.ctypes.data) % 64 // 4
    return room[first : first + size].reshape(copies, rows, columns)


@kernel
def transposed(a: ReadOnlyMatrix) -> Stack:
    """Returns a contiguous copy of `a.T`, with a leading axis of length 1."""
    rows, columns = a.shape
    stack = empty_stack(1, columns, rows)
    out, whole_rows, whole_columns = stack[0], rows - rows % LANES, columns - columns % LANES
    for i in range(0, whole_rows, LANES):
        for j in range(0, whole_columns, LANES):
            transpose_tile(a, out, i, j)
    for j in range(columns):
        for i in range(whole_rows if j < whole_columns else 0, rows):
            out[j, i] = a[i, j]
    return stack


@kernel
def linear(inputs: Stack, weight: Stack, bias: Stack) -> Stack:
    """inputs @ weight + bias. The weight is (copies, inputs, outputs), and the bias has 1 row."""
    copies, width, size = weight.shape
    if inputs.shape[2] != width or bias.shape[2] != size:
        raise ValueError("the observations, weights and biases of a network differ in size")
    outputs = empty_stack(copies, inputs.shape[1], size)
    for copy in range(copies):
        _product(inputs[copy % len(inputs)], weight[copy], bias[copy, 0], outputs[copy])
    return outputs


@kernel
def linear_gradients(inputs: Stack, at_outputs: Stack, at_weight: Stack, at_bias: Stack) -> None:
    """Sets the weight's and bias's gradients, `at_weight` and `at_bias`, from the outputs'."""
    copies, rows, size = at_outputs.shape
    zeros, ones = np.zeros(max(size, inputs.shape[2]), F), np.ones((1, rows), F)
    for copy in range(copies):
        x, at_y = inputs[copy % len(inputs)], at_outputs[copy]
        if size == 1:  # The same sums, with every lane of a vector in use.
            _product(at_y.reshape(1, rows), x, zeros, at_weight[copy].reshape(1, -1))
        else:
            _product(x.T, at_y, zeros, at_weight[copy])
        _product(ones, at_y, zeros, at_bias[copy])


@kernel
def linear_backward(weight: Stack, at_outputs: Stack) -> Stack:
    """Returns the gradient with respect to a linear layer's inputs, for each copy."""
    copies, width, _ = weight.shape
    at_inputs, zeros = empty_stack(copies, at_outputs.shape[1], width), np.zeros(width, F)
    for copy in range(copies):
        _product(at_outputs[copy], transposed(weight[copy])[0], zeros, at_inputs[copy])
    return at_inputs


@kernel
def activate(values: Stack, is_tanh: bool) -> None:
    """Apply tanh or ReLU in place."""
    x = values.reshape(-1)
    if is_tanh:
        for i in range(len(x)):
            x[i] = tanh(x[i])
    else:
        for i in range(len(x)):
            x[i] = ZERO if x[i] < ZERO else x[i]


@kernel
def activate_backward(outputs: Stack, gradient: Stack, is_tanh: bool) -> None:
    """Backpropagates `gradient` through tanh or ReLU, in place."""
    y, slope = outputs.reshape(-1), gradient.reshape(-1)
    if is_tanh:
        for i in range(len(y)):
            slope[i] *= ONE - y[i] * y[i]
    else:
        for i in range(len(y)):
            slope[i] *= ONE if y[i] > ZERO else ZERO


@kernel
def plain_perceptron(inputs: Matrix, parameters: Vector, widths: Indices, is_tanh: bool) -> Matrix:
    """All layers in one call, for acting. `parameters` holds each weight and then its bias."""
    values, start = inputs.reshape(1, len(inputs), inputs.shape[1]), 0
    for depth in range(1, len(widths)):
        width, size = widths[depth - 1], widths[depth]
        middle = start + width * size
        weight, bias = parameters[start:middle], parameters[middle : middle + size]
        values = linear(values, weight.reshape(1, width, size), bias.reshape(1, 1, size))
        if depth < len(widths) - 1:
            activate(values, is_tanh)
        start = middle + size
    return values.reshape(len(inputs), widths[-1])
