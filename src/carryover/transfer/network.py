"""Two tanh perceptrons of one shape, run as one batched product, and their optimiser.

At these sizes autograd and `torch.optim` cost more than the arithmetic, so the backward pass and
Adam are written out. Tests hold both to torch's own.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from carryover.arrays import Array
from carryover.errors import RunError
from carryover.transfer.policy import Layers


class TwinNetwork:
    """All parameters lie in the vector `flat`; the last `spare` are free for another use."""

    saved = ("flat",)

    def __init__(self, widths: Sequence[int], spare: int = 0) -> None:
        shapes = [s for n, m in pairwise(widths) for s in ((2, m, n), (2, 1, m))] + [(spare,)]
        sizes = [math.prod(shape) for shape in shapes]
        self.parameters, self.gradient = torch.zeros(sum(sizes)), torch.zeros(sum(sizes))
        self.flat: Array = self.parameters.numpy()
        (*tensors, self.spare), (*gradients, self.spare_gradient) = (
            [
                piece.view(shape)
                for piece, shape in zip(torch.split(vector, sizes), shapes, strict=True)
            ]
            for vector in (self.parameters, self.gradient)
        )
        self._layers = list(zip(tensors[::2], tensors[1::2], strict=True))
        self._gradients = list(zip(gradients[::2], gradients[1::2], strict=True))

    def layers(self, twin: int) -> Layers:
        """One twin's layers, as NumPy views that follow its training."""
        return [(weight[twin].numpy(), bias[twin, 0].numpy()) for weight, bias in self._layers]

    def initialise(self, twin: int, output_gain: float, rng: np.random.Generator) -> None:
        """Orthogonal weights and zero biases."""
        layers = self.layers(twin)
        for depth, (weight, bias) in enumerate(layers, start=1):
            q, r = np.linalg.qr(rng.standard_normal(sorted(weight.shape, reverse=True)))
            q *= np.sign(np.diag(r)) * (output_gain if depth == len(layers) else math.sqrt(2))
            weight[:], bias[:] = q if q.shape == weight.shape else q.T, 0

    def forward(self, inputs: Tensor) -> list[Tensor]:
        """Every layer's values, from `inputs` to the outputs. Each is (2, batch, width)."""
        values = [inputs.expand(2, -1, -1)]
        for depth, (weight, bias) in enumerate(self._layers, start=1):
            value = torch.baddbmm(bias, values[-1], weight.mT)
            values.append(value.tanh_() if depth < len(self._layers) else value)
        return values

    def backward(self, values: list[Tensor], slope: Tensor) -> None:
        """Fill `gradient`, given `forward`'s values and the loss's slope at the outputs."""
        for depth in reversed(range(len(self._layers))):
            weight_gradient, bias_gradient = self._gradients[depth]
            torch.bmm(slope.mT, values[depth], out=weight_gradient)
            torch.sum(slope, dim=1, keepdim=True, out=bias_gradient)
            if depth:
                slope = torch.bmm(slope, self._layers[depth][0])
                slope = torch.ops.aten.tanh_backward.default(slope, values[depth])


class Adam:
    saved = ("steps", "first", "second")

    def __init__(self, network: TwinNetwork) -> None:
        self._network = network
        self.steps = 0
        self.first, self.second = np.zeros_like(network.flat), np.zeros_like(network.flat)
        self._moments = torch.from_numpy(self.first), torch.from_numpy(self.second)

    def step(self, rate: float, max_norm: float) -> None:
        gradient, (first, second) = self._network.gradient, self._moments
        norm = math.sqrt(gradient.dot(gradient))
        if not math.isfinite(norm):
            raise RunError(
                "the loss became NaN or infinite. Lower the learning rate, or check the rewards"
            )
        if norm > max_norm:
            gradient.mul_(max_norm / norm)
        self.steps += 1
        first.lerp_(gradient, 0.1)
        second.mul_(0.999).addcmul_(gradient, gradient, value=0.001)
        unbias = math.sqrt(1 - 0.999**self.steps)
        size = rate * unbias / (1 - 0.9**self.steps)
        self._network.parameters.addcdiv_(first, second.sqrt().add_(1e-5 * unbias), value=-size)
