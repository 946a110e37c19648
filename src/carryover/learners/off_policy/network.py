"""ReLU perceptrons of one shape, run as one batched product, with their backward passes."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from carryover.arrays import Array
from carryover.learners.adam import Parameters

NORM_EPSILON = 1e-3
RUNNING_RATE = 0.01


class Linear:
    """Inputs and outputs are (copies, batch, width). It keeps what `backward` needs."""

    @staticmethod
    def shapes(copies: int, inputs: int, outputs: int) -> list[tuple[int, ...]]:
        return [(copies, inputs, outputs), (copies, 1, outputs)]

    def __init__(self, values: Sequence[Array], gradients: Sequence[Array]) -> None:
        self.weight, self.bias = values[:2]
        self._gradients = gradients

    def initialise(self, rng: np.random.Generator) -> None:
        """As `torch.nn.Linear` does."""
        bound = 1 / math.sqrt(self.weight.shape[1])
        for values in (self.weight, self.bias):
            values[:] = rng.uniform(-bound, bound, values.shape)

    def forward(self, inputs: Array, training: bool) -> Array:
        self.inputs = inputs
        self._applied, bias = self._affine(training)
        outputs: Array = inputs @ self._applied
        outputs += bias
        return outputs

    def learn(self, gradient: Array) -> None:
        """Set its parameters' gradients from that at its outputs."""
        np.matmul(self.inputs.mT, gradient, out=self._gradients[0])
        np.matmul(_ones(gradient), gradient, out=self._gradients[1])

    def backward(self, gradient: Array, training: bool) -> Array:
        """The gradient at its inputs."""
        if gradient.shape[-1] == 1:
            return np.asarray(np.einsum("cb,cn->cbn", gradient[..., 0], self._applied[..., 0]))
        return np.asarray(gradient @ self._applied.mT)

    def _affine(self, training: bool) -> tuple[Array, Array]:
        return self.weight, self.bias


class LayerNormLinear(Linear):
    """Layer norm with no parameters of its own, after the product."""

    def forward(self, inputs: Array, training: bool) -> Array:
        outputs = super().forward(inputs, training)
        outputs -= _row_means(outputs, None)
        self._scale = 1 / np.sqrt(_row_means(outputs, outputs) + NORM_EPSILON)
        outputs *= self._scale
        self._normalised = outputs.copy()
        return outputs

    def through_norm(self, gradient: Array) -> None:
        along = self._normalised * _row_means(gradient, self._normalised)
        along += _row_means(gradient, None)
        gradient -= along
        gradient *= self._scale


class BatchNormLinear(Linear):
    """Batch norm before the product. It is folded into the weights, which is faster."""

    saved = ("running_mean", "running_variance")

    @staticmethod
    def shapes(copies: int, inputs: int, outputs: int) -> list[tuple[int, ...]]:
        return [*Linear.shapes(copies, inputs, outputs), (copies, inputs, 1), (copies, inputs, 1)]

    def __init__(self, values: Sequence[Array], gradients: Sequence[Array]) -> None:
        super().__init__(values, gradients)
        self.gain, self.offset = values[2:]
        self.gain[:] = 1
        self.running_mean, self.running_variance = np.zeros_like(self.gain), self.gain.copy()

    def learn(self, gradient: Array) -> None:
        super().learn(gradient)
        at_weight, at_bias, at_gain, at_offset = self._gradients
        at_weight -= self._mean * at_bias
        at_gain[..., 0] = np.einsum("cnm,cnm->cn", at_weight, self.weight)
        at_gain *= self._precision
        np.matmul(self.weight, at_bias.mT, out=at_offset)
        at_weight *= self._scale
        at_weight += self.offset * at_bias

    def backward(self, gradient: Array, training: bool) -> Array:
        at_inputs = super().backward(gradient, training)
        if training:  # The batch's mean and variance depend on every row.
            at_gain, at_offset = self._gradients[2:]
            share = self._scale / gradient.shape[1]
            slope = share * self._precision * at_gain
            at_inputs -= self.inputs * slope.mT
            at_inputs -= (share * at_offset - slope * self._mean).mT
        return at_inputs

    def _affine(self, training: bool) -> tuple[Array, Array]:
        mean, variance = self.running_mean, self.running_variance
        if training:
            inputs, rows = self.inputs, self.inputs.shape[-2]
            mean = (_ones(inputs) @ inputs).mT / rows
            squares = np.einsum("...bn,...bn->...n", inputs, inputs)[..., None] / rows
            variance = np.maximum(squares - mean * mean, 0)
            self.running_mean += RUNNING_RATE * (mean - self.running_mean)
            self.running_variance += RUNNING_RATE * (variance - self.running_variance)
        self._mean, self._precision = mean, 1 / np.sqrt(variance + NORM_EPSILON)
        self._scale = self.gain * self._precision
        shift = (self.offset - mean * self._scale).mT @ self.weight
        return self.weight * self._scale, self.bias + shift


class Networks(Parameters):
    """`norm` is "none", "layer" or "batch"."""

    saved = ("normalisers",)

    def __init__(self, copies: int, widths: Sequence[int], norm: str = "none") -> None:
        kinds = [_KINDS[norm]] * (len(widths) - 2) + [_KINDS[norm] if norm == "batch" else Linear]
        shapes = [k.shapes(copies, *pair) for k, pair in zip(kinds, pairwise(widths), strict=True)]
        super().__init__([shape for own in shapes for shape in own])
        ends = pairwise(np.cumsum([0, *map(len, shapes)]))
        self.layers = [
            kind(self.arrays[start:end], self.gradients[start:end])
            for kind, (start, end) in zip(kinds, ends, strict=True)
        ]
        self.normalisers = [each for each in self.layers if isinstance(each, BatchNormLinear)]

    def initialise(self, rng: np.random.Generator) -> None:
        for layer in self.layers:
            layer.initialise(rng)

    def forward(self, values: Array, training: bool = False) -> Array:
        """From (batch, inputs) to (copies, batch, outputs)."""
        for layer in self.layers[:-1]:
            values = layer.forward(values, training)
            np.maximum(values, _zeros(values), out=values)
        return self.layers[-1].forward(values, training)

    def backward(self, gradient: Array, training: bool) -> Any:
        """Follow the last `forward` back from the gradient at its outputs.

        In training it fills `self.gradient`. Otherwise it gives the gradient at the inputs.
        """
        for depth, layer in reversed(list(enumerate(self.layers))):
            if isinstance(layer, LayerNormLinear):
                layer.through_norm(gradient)
            if training:
                layer.learn(gradient)
            if depth or not training:
                gradient = layer.backward(gradient, training)
            if depth:
                gradient *= layer.inputs > 0
        return None if training else gradient.sum(axis=0)


_KINDS: dict[str, type[Linear]] = {
    "none": Linear,
    "layer": LayerNormLinear,
    "batch": BatchNormLinear,
}


def _zeros(like: Array) -> Array:
    return np.zeros(like.shape[-2:], np.float32)


def _ones(rows: Array) -> Array:
    """Multiplying by this sums the rows, several times faster than `sum` does."""
    return np.ones((1, rows.shape[-2]), np.float32)


def _row_means(values: Array, times: Array | None) -> Array:
    sums = (
        np.einsum("cbn->cb", values) if times is None else np.einsum("cbn,cbn->cb", values, times)
    )
    return np.asarray(sums[..., None] / values.shape[-1])
