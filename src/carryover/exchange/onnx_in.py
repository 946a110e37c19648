"""An ONNX policy, computed in NumPy so that its actions are the same on every CPU."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.learners.policy import Act, Policy

_NEUTRAL = ("Constant", "Identity", "Cast", "Flatten", "Reshape", "Min", "Max")
_REFUSED = ("Loop", "Scan", "Random", "Multinomial", "Bernoulli")


def read_onnx(path: Path, size: int, low: Array, high: Array) -> Act:
    """A plain perceptron becomes a `Policy`, which can be stored and copied."""
    # The parser and the evaluator raise whatever a damaged or foreign graph leads them into.
    try:
        model = _load(path)
        function = _function(model, size, low, high)
        samples = np.random.default_rng(0).normal(size=(16, size)) * np.logspace(-2, 2, 16)[:, None]
        actions = function(samples)
    except InputError as error:
        raise InputError(f"{path} {error}") from None
    except Exception as error:
        raise InputError(
            f"{path} is no ONNX policy from {size} observations to {len(low)} actions: "
            f"{type(error).__name__}: {error!s:.200}"
        ) from None
    try:
        policy = _perceptron(model.graph, size, low, high)
        return policy if np.allclose(policy(samples), actions, atol=1e-4) else function
    except (KeyError, IndexError, ValueError):
        return function


def _load(path: Path) -> onnx.ModelProto:
    model = onnx.load_model(path, format="protobuf", load_external_data=False)
    for node in (node for node in model.graph.node if node.op_type.startswith(_REFUSED)):
        raise InputError(f"has a {node.op_type} node. Export the deterministic policy, without it")
    entries = (entry for tensor in model.graph.initializer for entry in tensor.external_data)
    if any(entry.key == "location" and entry.value != f"{path.name}.data" for entry in entries):
        raise InputError(f"keeps its weights in another file than {path.name}.data. Save it as one")
    onnx.load_external_data_for_model(model, str(path.parent))
    return model


def _function(model: onnx.ModelProto, size: int, low: Array, high: Array) -> Act:
    constants = {tensor.name for tensor in model.graph.initializer}
    inputs = [each for each in model.graph.input if each.name not in constants]
    if len(inputs) != 1:
        names = [each.name for each in inputs]
        raise InputError(f"has the inputs {names}. Export a policy whose only input is `obs`")
    tensor, outputs = inputs[0].type.tensor_type, [each.name for each in model.graph.output]
    shape = [each.dim_value for each in tensor.shape.dim] or [0, 0]
    if shape[-1] not in (0, size):
        raise InputError(f"takes {shape[-1]} observations, and this robot has {size}")
    evaluator, kind = ReferenceEvaluator(model), helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    output = "actions" if "actions" in outputs else outputs[0]

    def act(observations: Array) -> Array:
        rows = np.asarray(observations, kind).reshape(-1, size)
        # A model may have been exported for one observation at a time.
        batches = rows.reshape(-1, *shape[:-1], size) if shape[0] or len(shape) == 1 else [rows]
        results: Any = [evaluator.run([output], {inputs[0].name: batch}) for batch in batches]
        actions = np.reshape(results, (*observations.shape[:-1], len(low)))
        return np.asarray(actions.clip(low, high), np.float32)

    return act


def _perceptron(graph: onnx.GraphProto, size: int, low: Array, high: Array) -> Policy:
    """A guess from the order of the nodes, which the caller checks against the graph's actions."""
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    layers: list[tuple[Array, Array]] = []
    scale, shift, limit = np.ones(size), np.zeros(size), None
    activations: dict[int, str] = {}
    for node in graph.node:
        kind, given = node.op_type, [values[name] for name in node.input if name in values]
        options = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        if kind == "Constant":
            values[node.output[0]] = numpy_helper.to_array(options["value"])
        elif kind == "Identity" and given:
            values[node.output[0]] = given[0]
        elif kind in ("Gemm", "MatMul"):
            weight = given[0] if options.get("transB") else given[0].T
            layers.append((weight, sum(given[1:], np.zeros(len(weight), np.float32)).ravel()))
        elif kind in ("Tanh", "Relu"):
            activations[len(layers)] = kind
        elif kind in ("Add", "Sub", "Mul", "Div") and not layers:
            term = given[0].ravel().astype(float)
            factor = {"Mul": term, "Div": 1 / np.where(term, term, 1)}.get(kind, 1)
            scale, shift = (
                scale * factor,
                shift * factor + {"Add": 1, "Sub": -1}.get(kind, 0) * term,
            )
        elif kind == "Add" and len(layers) not in activations:
            layers[-1] = layers[-1][0], layers[-1][1] + given[0].ravel()
        elif kind == "Clip" and not layers:
            limit = float(given[1].item() if given else options["max"])
        elif kind not in (*_NEUTRAL, "Add", "Mul", "Clip"):
            raise ValueError(f"{kind} is no part of a perceptron")
    activation: Literal["tanh", "relu"] = "relu" if activations.get(1) == "Relu" else "tanh"
    policy = Policy(layers, low, high, activation, activations.get(len(layers)) == "Tanh")
    return policy.normalising(-shift / scale, 1 / scale, limit)
