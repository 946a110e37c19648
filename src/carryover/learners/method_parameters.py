"""A method's own loss and torch parameters, which a learner trains beside the agent's."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch

from carryover.arrays import Array
from carryover.errors import RunError
from carryover.learners.adam import EPSILON


class MethodParameters:
    saved = ("tensors", "optimiser")

    def __init__(self, tensors: Sequence[torch.Tensor]) -> None:
        if not all(isinstance(tensor, torch.Tensor) and tensor.is_leaf for tensor in tensors):
            raise RunError(
                "`parameters` must return torch parameters, as `model.parameters()` does"
            )
        self.tensors = [tensor for tensor in tensors if tensor.requires_grad]
        self.optimiser = torch.optim.Adam(tensors, eps=EPSILON, fused=True)

    def step(self, rate: float, max_norm: float) -> None:
        torch.nn.utils.clip_grad_norm_(self.tensors, max_norm)
        self.optimiser.param_groups[0]["lr"] = rate
        self.optimiser.step()
        self.optimiser.zero_grad()


class WeightLoss:
    """A method's `weight_loss`, for one agent's `weights` and their `gradients`."""

    def __init__(
        self,
        loss: Callable[[dict[str, torch.Tensor]], object],
        weights: Mapping[str, Array],
        gradients: Mapping[str, Array],
    ) -> None:
        self._loss, self._gradients = loss, gradients
        # The tensors share the arrays' memory, so they follow training.
        self._tensors = {name: torch.from_numpy(weights[name]).requires_grad_() for name in weights}

    def add_gradients(
        self, prefixes: str | tuple[str, ...], parameters: MethodParameters | None = None
    ) -> None:
        """Adds the loss's gradient for `parameters`, and for weights named with `prefixes`."""
        value = self._loss(dict(self._tensors))
        if not (isinstance(value, torch.Tensor) and value.requires_grad and value.numel() == 1):
            if value is None or (np.shape(value) == () and value == 0):  # type: ignore[call-overload]
                return
            raise RunError(
                "`weight_loss` must return one number, computed with torch from the tensors that "
                f"it is given, and it returned {value!r:.60}. Do not use `.item()` or NumPy there"
            )
        chosen = {name: each for name, each in self._tensors.items() if name.startswith(prefixes)}
        inputs = [*chosen.values(), *(parameters.tensors if parameters else [])]
        torch.autograd.backward(value, inputs=inputs)
        for name, tensor in chosen.items():
            if tensor.grad is not None:
                self._gradients[name][...] += tensor.grad.numpy()
                tensor.grad = None


def loss_gradients(
    loss: Callable[..., object],
    observations: Array,
    mean: Array,
    log_std: Array,
    parameters: MethodParameters | None,
) -> list[Array]:
    """Returns the gradients of a method's loss at `mean` and `log_std`, and sets `parameters`'."""
    leaves = [
        torch.tensor(each, dtype=torch.float32, requires_grad=True) for each in (mean, log_std)
    ]
    value = loss(torch.tensor(observations, dtype=torch.float32), *leaves)
    if isinstance(value, torch.Tensor) and value.requires_grad:
        torch.autograd.backward(
            value, inputs=[*leaves, *(parameters.tensors if parameters else [])]
        )
    return [np.zeros(x.shape, np.float32) if x.grad is None else x.grad.numpy() for x in leaves]
