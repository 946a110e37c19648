"""Two tanh perceptrons of one shape, run as one batched product.

They use NumPy, whose matrix product gives the same bits on every CPU at twice the speed at which
torch's does. A test holds the backward pass to torch's own.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from carryover.arrays import Array
from carryover.learners.adam import Parameters
from carryover.learners.policy import Layers


class TwinNetwork(Parameters):
    """All parameters lie in the vector `flat`. The last `extra` of them belong to no layer.

    The first twin does not see the last `unseen` inputs: its weights for them stay 0.
    """

    def __init__(self, widths: Sequence[int], extra: int = 0, unseen: int = 0) -> None:
        self._seen = widths[0] - unseen
        shapes = [s for n, m in pairwise(widths) for s in ((2, n, m), (2, 1, m))] + [(extra,)]
        super().__init__(shapes)
        (*arrays, self.extra), (*gradients, self.extra_gradient) = self.arrays, self.gradients
        self._layers = list(zip(arrays[::2], arrays[1::2], strict=True))
        self._gradients = list(zip(gradients[::2], gradients[1::2], strict=True))

    def layers(self, twin: int) -> Layers:
        """One twin's layers, as views that follow its training."""
        (first, bias), *rest = [(weight[twin].T, bias[twin, 0]) for weight, bias in self._layers]
        return [(first if twin else first[:, : self._seen], bias), *rest]

    def initialise(self, twin: int, output_gain: float, rng: np.random.Generator) -> None:
        """Orthogonal weights and zero biases."""
        layers = self.layers(twin)
        for depth, (weight, bias) in enumerate(layers, start=1):
            q, r = np.linalg.qr(rng.standard_normal(sorted(weight.shape, reverse=True)))
            q *= np.sign(np.diag(r)) * (output_gain if depth == len(layers) else math.sqrt(2))
            weight[:], bias[:] = q if q.shape == weight.shape else q.T, 0

    def forward(self, inputs: Array) -> list[Array]:
        """`inputs`, then every layer's values, each of which is (2, batch, width)."""
        values = [inputs]
        for depth, (weight, bias) in enumerate(self._layers, start=1):
            value = values[-1] @ weight
            value += bias
            values.append(np.tanh(value, out=value) if depth < len(self._layers) else value)
        return values

    def backward(self, values: list[Array], gradient: Array) -> None:
        """Fill `self.gradient` from the gradient at the outputs. `values` are overwritten."""
        ones = np.ones((1, gradient.shape[1]), np.float32)
        for depth in reversed(range(len(self._layers))):
            (weight_gradient, bias_gradient), value = self._gradients[depth], values[depth]
            np.matmul(value.mT, gradient, out=weight_gradient)
            np.matmul(ones, gradient, out=bias_gradient)
            if depth:
                gradient = gradient @ self._layers[depth][0].mT
                gradient *= np.subtract(1, np.square(value, out=value), out=value)
        self._gradients[0][0][0, self._seen :] = 0
