"""A trained policy as plain arrays: what is evaluated, stored and shared."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

import numpy as np

from carryover.arrays import Array
from carryover.learners.onnx_graph import graph_widths, run_graph
from carryover.learners.registry import LEARNERS, settings_class

Act = Callable[[Array], Array]
"""From a batch of observations to a batch of actions."""

Layers = Sequence[tuple[Array, Array]]
"""(weight, bias) pairs. A weight is (outputs, inputs), as in `torch.nn.Linear`."""

OBSERVATION_CLIP = 10.0


@dataclass(frozen=True, eq=False)
class Policy:
    """A deterministic policy, usually a multilayer perceptron that is stored as NumPy arrays.

    Call `policy(observations)` to get actions. To create a `Policy`, you need only `layers`, `low`
    and `high`.

    Attributes:
        layers: A list with a pair `(weight, bias)` for each layer. A weight is (outputs, inputs).
        low, high: The bounds of an action, each (action size,).
        activation: The function between layers, "tanh" or "relu".
        squash: If True, tanh maps the output into the bounds. If False, the output is clipped.
        mean, std: The observation normaliser, each (observation size,), or None. The first layer
            sees `(observations - mean) / std`, clipped to ±10.
        base: A second policy, or None. The two policies' actions are added, and then clipped.
        training: A dict of the arrays that only fine-tuning needs, such as the critic.
        graph: The bytes of an ONNX graph to run instead of `layers`. carryover sets `graph` when
            you import a network that is not a multilayer perceptron.
        estimator: A second network that reads the observation first, or None. Its outputs become
            extra inputs of `layers`. The method `rma` uses an estimator to guess the drawn values.
    """

    layers: Layers
    low: Array
    high: Array
    activation: Literal["tanh", "relu"] = "tanh"
    squash: bool = False
    mean: Array | None = None
    std: Array | None = None
    base: "Policy | None" = None
    training: Mapping[str, Array] = field(default_factory=dict)
    graph: bytes = field(default=b"", repr=False)
    estimator: "Policy | None" = None

    def __call__(self, observations: Array) -> Array:
        """Returns the actions for one observation, or for a batch.

        Args:
            observations: (..., observation size).

        Returns:
            float32 actions within the bounds, as (..., action size).
        """
        actions = self.unclipped(np.asarray(observations))
        return np.asarray(actions.clip(self.low, self.high), dtype=np.float32)

    def unclipped(self, observations: Array) -> Array:
        """Returns the actions before they are clipped to their bounds, as (..., action size)."""
        if self.graph:
            return run_graph(self.graph, observations)
        outputs = perceptron(self.layers, self._inputs(observations), self.activation)
        if self.squash:
            outputs = self.low + (np.tanh(outputs) + 1) / 2 * (self.high - self.low)
        return outputs + self.base(observations) if self.base else outputs

    def features(self, observations: Array) -> Array:
        """Returns the last hidden layer's outputs for `observations`, as (..., layer width)."""
        inputs = self._inputs(observations)
        return perceptron(self.layers[:-1], inputs, self.activation, is_hidden=True)

    def _inputs(self, observations: Array) -> Array:
        inputs = observations
        if self.estimator:
            inputs = np.concatenate([inputs[..., : self.direct], self.estimator(inputs)], axis=-1)
        if self.mean is not None and self.std is not None:
            inputs = normalise(inputs, self.mean, self.std)
        return inputs

    @property
    def widths(self) -> tuple[int, ...]:
        """The sizes of the input, each hidden layer and the output, such as (17, 64, 64, 6)."""
        if self.graph:
            return graph_widths(self.graph)
        first = (self.estimator or self).layers[0][0]
        return (first.shape[1], *(len(bias) for _, bias in self.layers))

    @property
    def direct(self) -> int:
        """How many entries of the observation go straight into `layers`.

        Without an `estimator`, all of them do. With one, `layers` gets `observation[:direct]`,
        followed by the estimator's outputs. The estimator reads the whole observation.
        """
        return int(
            self.layers[0][0].shape[1] - (self.estimator.widths[-1] if self.estimator else 0)
        )

    @property
    def trained_by(self) -> str | None:
        """The name of the learner that trained it, or None if it cannot be trained further."""
        return next((n for n in LEARNERS if settings_class(n).stored_array in self.training), None)

    def to_arrays(self) -> dict[str, Array]:
        """Returns its arrays by name, as policy.safetensors stores them."""
        arrays = {"low": self.low, "high": self.high, **name_layers("actor", self.layers)}
        arrays |= {"relu": np.array([self.activation == "relu"]), "squash": np.array([self.squash])}
        if self.mean is not None and self.std is not None:
            arrays |= {"mean": self.mean, "std": self.std}
        arrays |= {f"training.{name}": value for name, value in self.training.items()}
        if self.graph:
            arrays["onnx"] = np.frombuffer(self.graph, np.uint8)
        for part, inner in (("base", self.base), ("estimator", self.estimator)):
            if inner:
                arrays |= {f"{part}.{name}": value for name, value in inner.to_arrays().items()}
        return {name: np.ascontiguousarray(value) for name, value in arrays.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Policy":
        """Returns the policy whose `to_arrays` gave `arrays`."""
        base, estimator = _under("base.", arrays), _under("estimator.", arrays)
        return cls(
            find_layers("actor", arrays),
            arrays["low"],
            arrays["high"],
            "relu" if arrays["relu"].item() else "tanh",
            arrays["squash"].item(),
            arrays.get("mean"),
            arrays.get("std"),
            cls.from_arrays(base) if base else None,
            _under("training.", arrays),
            arrays["onnx"].tobytes() if "onnx" in arrays else b"",
            cls.from_arrays(estimator) if estimator else None,
        )


@cache
def _kernels() -> Any:
    """Imports the kernels on first use, since that takes half a second."""
    import carryover.kernels.layers
    import carryover.kernels.running

    return carryover.kernels


def normalise(observations: Array, mean: Array, std: Array) -> Array:
    """Standard scores in float32, clipped. The three arrays are broadcast together."""
    rows = np.asarray(observations, float)
    if not rows.shape[-1:] == mean.shape == std.shape != ():
        rows, mean, std = np.broadcast_arrays(rows, mean, std)
    mean, std = np.ascontiguousarray(mean, float).ravel(), np.ascontiguousarray(std, float).ravel()
    flat = np.ascontiguousarray(rows).reshape(-1, max(len(mean), 1))
    scores: Array = _kernels().running.standard_scores(flat, mean, std, OBSERVATION_CLIP)
    return scores.reshape(rows.shape)


def perceptron(
    layers: Layers, inputs: Array, activation: str = "tanh", is_hidden: bool = False
) -> Array:
    """Returns an MLP's outputs in float32. If `is_hidden`, the last layer is activated too."""
    kernels = _kernels().layers
    values = np.array(inputs, np.float32, order="C").reshape(1, -1, inputs.shape[-1])
    for depth, (weight, bias) in enumerate(layers, start=1):
        weight = kernels.transposed(np.ascontiguousarray(weight, np.float32))
        values = kernels.linear(values, weight, np.array(bias, np.float32, ndmin=3))
        if is_hidden or depth < len(layers):
            kernels.activate(values, activation == "tanh")
    return values.reshape(*inputs.shape[:-1], values.shape[-1])


def name_layers(network: str, layers: Layers) -> dict[str, Array]:
    return {
        f"{network}.{depth}.{name}": value
        for depth, layer in enumerate(layers)
        for name, value in zip(("weight", "bias"), layer, strict=True)
    }


def find_layers(network: str, arrays: Mapping[str, Array]) -> Layers:
    named = _under(f"{network}.", arrays)
    return [(named[f"{depth}.weight"], named[f"{depth}.bias"]) for depth in range(len(named) // 2)]


def _under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {name[len(prefix) :]: a for name, a in arrays.items() if name.startswith(prefix)}
