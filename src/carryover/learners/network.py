"""Perceptrons that learn, as a list of stages. Their arithmetic is in `carryover.kernels`."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Protocol

import numpy as np

from carryover.arrays import Array
from carryover.kernels import layers, norms
from carryover.learners.adam import FlatWeights


class Stage(Protocol):
    """One step of a network. `forward` keeps the values that `backward` needs.

    Inputs and outputs are (copies, batch, width).
    """

    def forward(self, inputs: Array, training: bool) -> Array: ...

    def backward(self, gradient: Array, training: bool) -> Array:
        """Returns the gradient at its inputs, given that at its outputs, which it may overwrite.

        In training it also sets its parameters' gradients.
        """


class Linear:
    """A dense layer. `weight` is (copies, inputs, outputs), and `bias` is (copies, 1, outputs)."""

    def __init__(self, values: Sequence[Array], gradients: Sequence[Array]) -> None:
        (self.weight, self.bias), self._gradients = values, gradients

    def forward(self, inputs: Array, training: bool) -> Array:
        self._inputs = inputs
        return layers.linear(inputs, self.weight, self.bias)

    def learn(self, gradient: Array) -> None:
        layers.linear_gradients(self._inputs, gradient, *self._gradients)

    def backward(self, gradient: Array, training: bool) -> Array:
        if training:
            self.learn(gradient)
        return layers.linear_backward(self.weight, gradient)


class Activation:
    def __init__(self, is_tanh: bool) -> None:
        self._is_tanh = is_tanh

    def forward(self, inputs: Array, training: bool) -> Array:
        layers.activate(inputs, self._is_tanh)
        self._outputs = inputs
        return inputs

    def backward(self, gradient: Array, training: bool) -> Array:
        layers.activate_backward(self._outputs, gradient, self._is_tanh)
        return gradient


class LayerNorm:
    def forward(self, inputs: Array, training: bool) -> Array:
        self._inputs = inputs
        return norms.layer_norm(inputs)

    def backward(self, gradient: Array, training: bool) -> Array:
        norms.layer_norm_backward(self._inputs, gradient)
        return gradient


class BatchNorm:
    """Batch normalisation. `running` has the means, then the variances, used outside training."""

    saved = ("running",)

    def __init__(self, values: Sequence[Array], gradients: Sequence[Array]) -> None:
        (self._gain, self._offset), self._gradients = values, gradients
        self._gain[:] = 1
        self.running = np.array([self._offset, self._gain])
        self._of_batch = self.running.copy()

    def forward(self, inputs: Array, training: bool) -> Array:
        if training:
            norms.batch_moments(inputs, self._of_batch, self.running)
        self._inputs, self._moments = inputs, self._of_batch if training else self.running
        return norms.batch_norm(inputs, self._moments, self._gain, self._offset)

    def backward(self, gradient: Array, training: bool) -> Array:
        at_gain, at_offset = self._gradients
        norms.batch_norm_backward(
            self._inputs, self._moments, self._gain, gradient, at_gain, at_offset, training
        )
        return gradient


class Networks(FlatWeights):
    """`copies` perceptrons of one shape, such as twin critics.

    `norm` is "none", "layer" (after each hidden product) or "batch" (before each product).
    """

    saved = ("normalisers",)

    def __init__(
        self, copies: int, widths: Sequence[int], norm: str = "none", activation: str = "relu"
    ) -> None:
        shapes: list[tuple[int, ...]] = []
        for inputs, outputs in pairwise(widths):
            shapes += [(copies, inputs, outputs), (copies, 1, outputs)]
            if norm == "batch":
                shapes += [(copies, inputs), (copies, inputs)]
        super().__init__(shapes)
        self._widths, self._is_tanh = np.array(widths), activation == "tanh"
        pairs = (
            (self.arrays[n : n + 2], self.gradients[n : n + 2]) for n in range(0, len(shapes), 2)
        )
        self._stages: list[Stage] = []
        for depth in range(1, len(widths)):
            linear = Linear(*next(pairs))
            self._stages += [BatchNorm(*next(pairs)), linear] if norm == "batch" else [linear]
            if depth < len(widths) - 1:
                self._stages += [LayerNorm()] if norm == "layer" else []
                self._stages.append(Activation(self._is_tanh))
        self.layers = [stage for stage in self._stages if isinstance(stage, Linear)]
        self.normalisers = [stage for stage in self._stages if isinstance(stage, BatchNorm)]

    def first_copy(self) -> list[tuple[Array, Array]]:
        """Its (weight, bias) pairs as a `Policy` has them. They are views that follow training."""
        return [(layer.weight[0].T, layer.bias[0, 0]) for layer in self.layers]

    def named(self, *names: str, gradients: bool = False) -> dict[str, Array]:
        """Views of the weights, or of their gradients, in a `Policy`'s layout.

        `names` has one name for each copy. "actor" gives "actor.0.weight", "actor.0.bias", ...
        """
        arrays = iter(self.gradients if gradients else self.arrays)
        found: dict[str, Array] = {}
        for depth in range(len(self.layers)):
            parts = {"weight": next(arrays).transpose(0, 2, 1), "bias": next(arrays)[:, 0]}
            if self.normalisers:
                parts |= {"norm_gain": next(arrays), "norm_offset": next(arrays)}
            for copy, name in enumerate(names):
                found |= {f"{name}.{depth}.{part}": each[copy] for part, each in parts.items()}
        return found

    def initialise(self, rng: np.random.Generator) -> None:
        """Draws uniform weights and biases, as `torch.nn.Linear` does."""
        for layer in self.layers:
            bound = 1 / math.sqrt(layer.weight.shape[1])
            for values in (layer.weight, layer.bias):
                values[:] = rng.uniform(-bound, bound, values.shape)

    def forward(self, inputs: Array, training: bool = False) -> Array:
        """Maps float32 `inputs` of (batch, width) to outputs of (copies, batch, outputs)."""
        values = inputs[None]
        for stage in self._stages:
            values = stage.forward(values, training)
        return values

    def act(self, inputs: Array) -> Array:
        """A faster `forward` for one network without normalisation. `backward` cannot follow it."""
        return layers.plain_perceptron(inputs, self.flat, self._widths, self._is_tanh)

    def backward(self, gradient: Array) -> None:
        """Fill `self.gradient`, from the gradient at the outputs of the last `forward`."""
        for stage in self._stages[:0:-1]:
            gradient = stage.backward(gradient, True)
        if isinstance(first := self._stages[0], Linear):
            first.learn(gradient)
        else:
            first.backward(gradient, True)

    def input_gradient(self, gradient: Array) -> Array:
        """Returns the gradient for each copy's inputs, after a `forward` outside training."""
        for stage in reversed(self._stages):
            gradient = stage.backward(gradient, False)
        return gradient
